"""One hunt: a run with all sites fused, a run with none, the search, and why any of them fails."""

import math
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fma_tools.bisect import findings
from fma_tools.bisect.runs import Run, backdate_outputs, run
from fma_tools.bisect.search import Bisection, Flaky, NoCulprits, TooMany
from fma_tools.keep.bisection import BisectionRun, Choice
from fma_tools.keep.lists import Place
from fma_tools.text.printable import printable, printable_lines
from fma_tools.text.source import InputError

FEW_SITES = 5
_MAX_SUSPECTS_SHOWN = 10
_REPEATS_FOR_FILES = 3
_FIRST_RUNS: dict[Choice, str] = {
    "first": "everything fused",
    "other": "everything fused, with the other product of each sum",
    "default": "fused as fma-cc does by default",
    "files": "fused as plain GCC does, LTO included, with each file as one site",
}
_REBUILD = (
    "Each run must compile the sources anew, as `make -B` or `cmake --build DIR --clean-first`\n"
    "does."
)


class NoVerdict(Exception):
    """No site can be blamed. The exception's text says why."""


class Culprits(NamedTuple):
    """The result of a hunt: the test passes with these sites unfused."""

    sites: list[Place]
    files: list[str]
    """These are the guilty files, if the hunt stopped early. `sites` then has all their sites."""
    unsplit: Sequence[Place] = ()
    """The sites as the hunt found them, if one is a whole file. `sites` then has all its lines."""


def say(text: str, end: str = "\n") -> None:
    print(printable_lines(text), file=sys.stderr, end=end, flush=True)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


class Hunt:
    """The runs of one command, and what they have shown."""

    def __init__(
        self, command: Sequence[str], timeout: float | None, runner: Callable[..., Run] = run
    ) -> None:
        self._command, self._timeout, self._runner = command, timeout, runner
        self.folder = Path(tempfile.mkdtemp(prefix="fma-bisect-")).absolute()
        self.runs: list[Run] = []
        self.search: Bisection[Place] | None = None
        self._warned: set[str] = set()
        self._choice: Choice = "first"
        self._first_runs: list[Run] = []
        """These are the run with all sites fused and the run with none."""

    def verdict(self, *, to_the_end: bool) -> Culprits:
        try:
            return self._with_lines(self._culprits(math.inf if to_the_end else FEW_SITES))
        finally:
            for folder in self.folder.glob("run-*"):
                backdate_outputs(folder)
            shutil.rmtree(BisectionRun(str(self.folder / "run")).cache, ignore_errors=True)

    def _culprits(self, limit: float) -> Culprits:
        with suppress(NoCulprits):
            return self._search(self._sites(), limit)
        if self._choice != "files" and "files" in self.runs[0].other_choices:
            say("GCC's own flag mends the test, but split FMAs do not. The hunt goes on by files.")
            self._choice, self._first_runs = "files", []
            return self._culprits(limit)
        raise NoVerdict(
            "The command passed with nothing fused, but not with every known site unfused.\n"
            "So the test is flaky, or the guilty code has no source line, or is in a file "
            "that has a new name in each run."
        )

    def _with_lines(self, culprits: Culprits) -> Culprits:
        """Replace each whole file by the lines of its FMAs, which a keep list can hold."""
        lines: dict[str | None, set[Place]] = {s.path: set() for s in culprits.sites if not s.line}
        if not lines:
            return culprits
        for report in (report for done in self.runs for report in done.reports):
            lines.get(report.source, set()).update(site for site in report.sites if site.line)
        sites = {site for site in culprits.sites if site.line}
        for path in (site.path for site in culprits.sites if not site.line):
            sites |= lines[path] or {Place(path, 1)}  # Under GCC, any line holds its whole file.
        return Culprits(sorted(sites), culprits.files, culprits.sites)

    def _sites(self) -> list[Place]:
        """Return all the sites that may fuse, after checking that fusion fails the test."""
        fused = self._run((), _FIRST_RUNS[self._choice])
        if fused.status is None and not fused.sources:
            raise self._error("the command timed out before it compiled anything.")
        if not fused.reports:
            raise self._error(
                "the command never reached fma-cc or fma-opt: it builds without them, or did not "
                f'rebuild.\nBuild through them, as with CC="fma-cc clang" or '
                f'FC="fma-cc gfortran".\n{_REBUILD}'
            )
        if not fused.sources:
            cause = "" if fused.passed else ", or its build is broken"
            raise self._error(
                f"the command did not rebuild{cause}: it compiled nothing.\n{_REBUILD}"
            )
        for choice in (each for each in _FIRST_RUNS if each in fused.other_choices):
            if fused.passed and choice != self._choice:
                self._choice, self._first_runs = choice, []
                fused = self._run((), _FIRST_RUNS[choice])
        if fused.passed:
            raise NoVerdict(self._why_it_passes(fused))
        unfused = self._run(None, "nothing fused")
        if not unfused.passed:
            raise NoVerdict(f"{self._why_it_fails(unfused)}\n{unfused.about_output()}")
        return sorted(fused.sites | unfused.sites)

    def _search(self, sites: list[Place], limit: float) -> Culprits:
        self.search = Bisection(sites, lambda kept: self._passes(kept, len(sites)))
        try:
            with suppress(TooMany):
                return Culprits(self.search.run(limit), [])
            return self._search_files(sites)
        except Flaky:
            raise NoVerdict(
                "The test is flaky: with the same sites fused, it both passed and failed.\n"
                "Make it repeatable, or have the command run it several times."
            ) from None

    def _search_files(self, sites: list[Place]) -> Culprits:
        say(f"More than {FEW_SITES} sites are needed, so the hunt goes on by whole files.")

        def sites_in(paths: Collection[str]) -> list[Place]:
            return [site for site in sites if site.path in paths]

        def passes(paths: Collection[str], aim: str = "") -> bool:
            return self._run(sites_in(paths), f"{counted(len(paths), 'file')} unfused{aim}").passed

        search = Bisection(sorted({site.path for site in sites}), passes)
        try:
            search.find(FEW_SITES)
            paths = search.found
        except TooMany:
            paths = search.suspects + search.found
        for _ in range(_REPEATS_FOR_FILES):
            if passes((), ", to confirm") or not passes(paths, ", to confirm"):
                raise Flaky
        return Culprits(sites_in(set(paths)), paths)

    def _why_it_passes(self, fused: Run) -> str:
        if not fused.sites:
            return (
                "The command passes, and nothing that it compiled can be fused.\n"
                "Is -ffp-contract=off set, or was only a part rebuilt? "
                "GCC fuses only from -O2 on, and not in C under -std=c11 and the like."
            )
        return (
            "The command passes with everything fused, so there is no failure to hunt.\n"
            "Does it exit with another status than 0 when the test fails? Was all of it rebuilt?\n"
            "If it fails under gcc, hunt with `fma-cc gcc`, or give Clang -ffp-contract=fast."
        )

    def _why_it_fails(self, unfused: Run) -> str:
        if unfused.status is None:
            return (
                "The command fails with nothing fused too: it timed out.\n"
                "--timeout must leave time for the build, which is slower here than it usually is."
            )
        return (
            "The command fails with nothing fused too. So the build is broken, or the fault has "
            "another cause,\nor the test needs fusion, or code is fused out of our reach: built "
            "without fma-cc,\nor after a pipeline of fma-opt that does not end in lower-fma."
        )

    def _passes(self, kept: Collection[Place], total: int) -> bool:
        aim = ", to confirm" if self.search and self.search.is_confirming else ""
        return self._run(kept, f"{len(kept)} of {counted(total, 'site')} unfused{aim}").passed

    def _run(self, kept: Collection[Place] | None, title: str) -> Run:
        number = len(self.runs) + 1
        say(f"run {number}: {title}: ", end="")
        folder = self.folder / f"run-{number}"
        try:
            done = self._runner(self._command, kept, self._choice, folder, self._timeout)
        except BaseException:
            say("stopped")
            raise
        say("passes" if done.passed else "fails" if done.status else "timed out, so fails")
        self.runs.append(done)
        for line in (line for report in done.reports for line in report.warnings.splitlines()):
            if line not in self._warned:
                self._warned.add(line)
                say(line)
        self._check_rebuilt(done)
        self._first_runs = [*self._first_runs, done][:2]
        return done

    def _check_rebuilt(self, done: Run) -> None:
        if done.status is None or len(self.runs) == 1:
            return
        if not done.sources:
            raise self._error(f"the command did not rebuild.\n{_REBUILD}")
        if not done.passed and len(self._first_runs) != 1:
            return  # It may have stopped at the first test that failed.
        for earlier in self._first_runs:
            if stale := done.left_out(earlier):
                name = printable(os.path.relpath(min(stale)))
                raise self._error(f"the command did not rebuild {name}.\n{_REBUILD}")

    def _error(self, message: str) -> InputError:
        return InputError(f"fma-bisect: error: {message}\n{self.runs[-1].about_output()}")

    def say_what_is_known(self) -> None:
        if self.search is None:
            say("Interrupted before the search began.")
            return
        found, suspects = self.search.found, self.search.suspects
        say("Interrupted. So far, and not confirmed:")
        if found:
            say("\n".join(["These must stay unfused:", *findings.described(found)]))
        if suspects:
            say(f"Any other is among {counted(len(suspects), 'site')}:")
            shown = [printable(site.spelled(".")) for site in suspects[-_MAX_SUSPECTS_SHOWN:]]
            say("\n".join(["...", *shown] if len(suspects) > len(shown) else shown))
