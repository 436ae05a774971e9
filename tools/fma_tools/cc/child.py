"""A child process, without `subprocess`.

Importing that takes 7 ms of CPU time, which would be nearly a tenth of all that we add to a small
file or a link, in every call of a build.
"""

import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress

IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


class Child:
    """A running child process.

    It inherits our open files, since the user may have named one, as /dev/fd/63.
    """

    def __init__(
        self,
        argv: Sequence[str],
        *,
        stdin: str | None = None,
        stderr_pipe: tuple[int, int] | None = None,
        with_stdout: bool = False,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """Start the process.

        `stderr_pipe` takes its stderr, and under `with_stdout` its stdout too.
        """
        actions: list[tuple[object, ...]] = []
        if stdin:
            actions.append((os.POSIX_SPAWN_OPEN, 0, stdin, os.O_RDONLY, 0))
        if stderr_pipe:
            streams = (1, 2) if with_stdout else (2,)
            actions += ((os.POSIX_SPAWN_DUP2, stderr_pipe[1], stream) for stream in streams)
        self._reader = stderr_pipe[0] if stderr_pipe else None
        self.status: int | None = None
        """The exit status is negative if a signal ended the process."""
        try:
            self._id = os.posix_spawnp(
                argv[0],
                list(argv),
                os.environ | dict(environment or {}),
                file_actions=actions,
                setsigdef=IGNORED_BY_PYTHON,
            )
        finally:
            if stderr_pipe:
                os.close(stderr_pipe[1])

    def finish(self) -> tuple[int, str]:
        """Wait for the process, and return its exit status and what it wrote to the pipe."""
        data = bytearray()
        if self._reader is not None:
            with suppress(OSError):  # A terminal ends with an error, where a pipe just ends.
                while chunk := os.read(self._reader, 1 << 16):
                    data += chunk
            os.close(self._reader)
        self.status = os.waitstatus_to_exitcode(os.waitpid(self._id, 0)[1])
        return self.status, os.fsdecode(bytes(data))

    def stop(self, number: int) -> None:
        if self.status is None:
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(self._id, number)
                self.status = os.waitstatus_to_exitcode(os.waitpid(self._id, 0)[1])
