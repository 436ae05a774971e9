"""Running the user's command with some sites kept unfused."""

import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fma_tools.bisect.processes import stop
from fma_tools.keep import HUNT_VARIABLE
from fma_tools.keep.bisection import BisectionRun, Choice, Report
from fma_tools.keep.lists import Place
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError

_TAIL_BYTES, _TAIL_LINES = 1000, 5
_LONG_AGO = 1  # To some build tools, a time of 0 is no time at all.


@dataclass(frozen=True)
class Run:
    """One run of the command, with what our tools reported from inside it."""

    status: int | None
    """The exit status is None if the command timed out."""
    reports: Sequence[Report]
    output: Path

    @property
    def passed(self) -> bool:
        return self.status == 0

    @property
    def sites(self) -> set[Place]:
        return {site for report in self.reports for site in report.suspects}

    @property
    def sources(self) -> set[str]:
        return {report.source for report in self.reports if report.source}

    @property
    def other_choices(self) -> set[Choice]:
        # Under GCC's LTO, files that have no site by themselves may still fuse at the link.
        reports = (each for each in self.reports if each.sites or "files" in each.choices)
        return {choice for report in reports for choice in report.choices}

    def left_out(self, earlier: "Run") -> set[str]:
        """Return the sources with sites that only the earlier run compiled.

        A source does not count if it is gone, as CMake's probes are, or is back under a new name.
        """
        sources, sites = self.sources, {site for each in self.reports for site in each.sites}
        renamed = bool(sources - earlier.sources)
        return {
            source
            for source, its_sites, *_ in earlier.reports
            if source and its_sites and source not in sources and os.path.exists(source)
            if not (renamed and sites.issuperset(its_sites))
        }

    def about_output(self) -> str:
        """Say where the run's output is.

        If the run failed, quote its last lines, which often show a slip in the command.
        """
        with self.output.open("rb") as stream:
            stream.seek(max(0, self.output.stat().st_size - _TAIL_BYTES))
            lines = os.fsdecode(stream.read(_TAIL_BYTES)).splitlines()[-_TAIL_LINES:]
        if self.passed or not lines:
            return f"Its output is in {self.output}"
        return "\n  ".join([f"Its output is in {self.output}, and ends:", *lines])


def backdate_outputs(folder: Path) -> None:
    """Make what a run built older than its sources, so that the next plain build replaces it."""
    for output in map(Path, BisectionRun(str(folder)).outputs()):
        # Under libtool, Make's target is a file that stands for the object.
        beside = output.parent.parent if output.parent.name == ".libs" else output.parent
        for path in (output, beside / f"{output.stem}.lo"):
            with suppress(OSError):
                if path.is_file() and not path.is_relative_to("/dev"):
                    os.utime(path, (_LONG_AGO, _LONG_AGO))


def run(
    command: Sequence[str],
    kept: Iterable[Place] | None,
    choice: Choice,
    folder: Path,
    timeout: float | None,
) -> Run:
    folder.mkdir()
    bisection, output = BisectionRun(str(folder)), folder / "output.txt"
    bisection.write_request(kept, choice)
    with output.open("wb") as stream:
        try:
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
                env=os.environ | {HUNT_VARIABLE: str(folder), "CCACHE_DISABLE": "1"},
                start_new_session=True,
            )
        except OSError as error:
            message = f"cannot run '{printable(command[0])}': {error.strerror}"
            if re.search(r"[\s=]", command[0]):
                message += "; it runs without a shell, so use sh -c '...' if it needs one"
            raise InputError(f"fma-bisect: error: {message}") from None
    status = None
    try:
        with suppress(subprocess.TimeoutExpired):
            status = child.wait(timeout)
    finally:
        if status is None:
            stop(child)
    return Run(status, list(bisection.reports()), output)
