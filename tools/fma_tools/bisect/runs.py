"""Running the user's command with some sites kept unfused."""

import os
import signal
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fma_tools.keep_list import Site
from fma_tools.steering import VARIABLE, Report, Steering
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError

_SECONDS_TO_CLEAN_UP = 2


@dataclass(frozen=True)
class Run:
    status: int | None
    """None if it timed out."""
    reports: Sequence[Report]
    output: Path

    @property
    def passed(self) -> bool:
        return self.status == 0

    @property
    def sites(self) -> set[Site]:
        return {site for report in self.reports for site in report.sites}

    @property
    def sources(self) -> set[str]:
        return {report.source for report in self.reports if report.source}


def run(
    command: Sequence[str], kept: Iterable[Site] | None, folder: Path, timeout: float | None
) -> Run:
    folder.mkdir()
    steering, output = Steering(folder), folder / "output.txt"
    steering.order(kept)
    with output.open("wb") as stream:
        try:
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
                env=os.environ | {VARIABLE: str(folder)},
                start_new_session=True,
            )
        except OSError as error:
            message = f"cannot run '{printable(command[0])}': {error.strerror}"
            raise InputError(f"fma-bisect: error: {message}") from None
    status = None
    try:
        with suppress(subprocess.TimeoutExpired):
            status = child.wait(timeout)
    finally:
        if status is None:
            _stop(child)
    return Run(status, list(steering.reports()), output)


def _stop(child: "subprocess.Popen[bytes]") -> None:
    """All that it started too. They are asked first, so that `make` removes half-made files."""
    try:
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(child.pid, signal.SIGTERM)
            child.wait(_SECONDS_TO_CLEAN_UP)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
