"""`--compare`: a run fails if its output file differs from that of a run with nothing fused."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from fma_tools.bisect.hunt import NoVerdict, say
from fma_tools.bisect.runs import Run, run
from fma_tools.keep.bisection import BisectionRun, Choice
from fma_tools.keep.lists import Place
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError


class OutputComparison:
    """The file that each run writes, and the digest of its right content."""

    def __init__(self, path: str) -> None:
        self._path, self._name = path, printable(path)
        self._right: bytes | None = None

    def learn(self, command: Sequence[str], folder: Path, timeout: float | None) -> None:
        """Run with nothing fused, to get the right content."""
        say(f"run 0: nothing fused, for the right content of {self._name}")
        try:
            done, self._right = self._run(command, None, "first", folder, timeout)
            if not done.passed:
                cause = "fails" if done.status else "timed out"
                raise NoVerdict(
                    f"The command {cause} with nothing fused, so {self._name} has no right "
                    f"content.\n{done.about_output()}"
                )
            if self._right is None:
                raise self._not_written(done)
        except BaseException:
            shutil.rmtree(BisectionRun(str(folder)).cache, ignore_errors=True)
            raise

    def run(
        self,
        command: Sequence[str],
        kept: Iterable[Place] | None,
        choice: Choice,
        folder: Path,
        timeout: float | None,
    ) -> Run:
        done, digest = self._run(command, kept, choice, folder, timeout)
        if not done.passed or digest == self._right or not done.sources:
            return done  # The hunt itself explains a run that compiled nothing.
        if kept is not None:
            return replace(done, status=1)
        if digest is None:
            raise self._not_written(done)
        raise NoVerdict(
            f"{self._name} differs between two runs with nothing fused, so it cannot be compared.\n"
            "Leave times, addresses and random numbers out of it, and write it anew in each run."
        )

    def _run(
        self,
        command: Sequence[str],
        kept: Iterable[Place] | None,
        choice: Choice,
        folder: Path,
        timeout: float | None,
    ) -> tuple[Run, bytes | None]:
        """Run the command, and return the run with the digest of the file that it wrote.

        The digest is None if the run did not write the file, which is never removed here.
        """
        before = self._stamp()
        done = run(command, kept, choice, folder, timeout)
        if self._stamp() in (before, None):
            return done, None
        try:
            with open(self._path, "rb") as stream:
                return done, hashlib.file_digest(stream, "sha256").digest()
        except OSError as error:
            message = f"cannot read {self._name}: {error.strerror}"
            raise InputError(f"fma-bisect: error: {message}") from None

    def _stamp(self) -> tuple[int, int] | None:
        if not os.path.isfile(self._path):
            return None
        status = os.stat(self._path)
        return status.st_ino, status.st_ctime_ns

    def _not_written(self, done: Run) -> InputError:
        message = f"the command did not write the file {self._name}."
        return InputError(f"fma-bisect: error: {message}\n{done.about_output()}")
