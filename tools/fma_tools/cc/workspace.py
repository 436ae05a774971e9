"""Running jobs, and leaving no process, temporary file or partial output behind."""

import os
import re
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from fma_tools.cc.child import Child
from fma_tools.cc.jobs import Job
from fma_tools.cc.messages import say, show
from fma_tools.text.encoding import KEEP_BYTES, encode

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_MAX_COMMAND_LENGTH = 30_000  # Far below any system's limit.
_SIGNALLED = 128


class JobFailed(Exception):
    """A job has failed, and the reason has been shown already."""

    def __init__(self, status: int) -> None:
        self.status = status


class JobResult(NamedTuple):
    """How a job ended."""

    job: Job
    status: int
    messages: str
    """The job's messages are held back, since it may have to be run again."""

    def report(self) -> None:
        """Show the messages that were held back, and raise `JobFailed` if the job failed."""
        show(self.messages)
        program = os.path.basename(self.job.argv[0])
        if self.status < 0:
            say("error", f"{program} was ended by a signal: {signal.strsignal(-self.status)}")
            raise JobFailed(_SIGNALLED - self.status)
        if self.status:
            if not self.job.explains_failures:
                say("error", f"{program} failed with status {self.status}; -v shows the command")
            raise JobFailed(self.status)


class _Spare(NamedTuple):
    """A compiler that has started, and waits to read its arguments from a pipe."""

    program: str
    process: Child
    pipe: int


class Workspace:
    """A temporary folder, and the job that is running."""

    def __init__(self) -> None:
        self.verbose = False
        self._child: Child | None = None
        self._unfinished: str | None = None
        self._stdin: str | None = None
        self._spare: _Spare | None = None

    def __enter__(self) -> "Workspace":
        # Importing `tempfile` takes 8 ms of CPU time. That would be a tenth of all that we add to
        # a small file or a link, in every call of a build.
        parent = os.environ.get("TMPDIR", "")
        parent = os.path.abspath(parent) if os.access(parent, os.W_OK) else "/tmp"
        self.folder = os.path.join(parent, f"fma-cc-{os.urandom(8).hex()}")
        os.mkdir(self.folder, 0o700)
        for number in _STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._stop)
        return self

    def __exit__(self, *exception: object) -> None:
        self._end_spare()
        for folder, _, names in os.walk(self.folder, topdown=False):
            with suppress(OSError):
                for name in names:
                    os.remove(os.path.join(folder, name))
                os.rmdir(folder)

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def new_folder(self) -> str:
        os.mkdir(path := self.path(os.urandom(8).hex()))
        return path

    def write(self, name: str, text: str) -> str:
        with open(self.path(name), "w", encoding="utf-8", errors=KEEP_BYTES, newline="") as file:
            file.write(text)
        return file.name

    def read(self, path: str) -> str:
        with open(path, encoding="utf-8", errors=KEEP_BYTES, newline="") as file:
            return file.read()

    def with_source_kept(self, job: Job) -> Job:
        """Return the job with its source saved to a file, if that can be read only once."""
        if job.source != "-" and not _is_stream(job.source):
            return job
        saved = self.write("source", self.read("/dev/stdin" if job.source == "-" else job.source))
        if job.source != "-":
            return job.reading_copy(saved)
        self._stdin = saved
        return job

    @contextmanager
    def making(self, output: str | None) -> Iterator[None]:
        """Remove `output` if the body fails, so that no build takes it to be up to date."""
        self._unfinished = output
        try:
            yield
        except BaseException:
            self.remove_unfinished()
            raise
        finally:
            self._unfinished = None

    def run(self, job: Job, *, hold_messages: bool = True, preload_next: bool = False) -> JobResult:
        """Run a job.

        `preload_next` starts the same compiler meanwhile, for the job that follows.
        """
        if self.verbose:
            show(f" {_quoted(job.argv)}\n", is_trace=True)
        program, spare = os.path.realpath(job.argv[0]), None if self._stdin else self._spare
        if spare and spare.program == program and job.is_front_end and hold_messages:
            self._child, self._spare = spare.process, None
            with suppress(BrokenPipeError), open(spare.pipe, "wb") as stream:
                stream.write(encode(_quoted(job.argv[1:])))
        else:
            stderr_pipe = os.pipe() if hold_messages else None
            argv = self._shortened(job.argv)
            self._child = Child(
                argv, stdin=self._stdin, stderr_pipe=stderr_pipe, environment=job.environment
            )
        if preload_next and not self._stdin:
            self.start_spare(job.argv[0])
        return JobResult(job, *self._child.finish())

    def start_spare(self, compiler: str) -> None:
        """Start a compiler early, since Clang takes longer to load than to compile a small file."""
        if self._spare or not os.path.isdir("/dev/fd"):
            return
        reader, writer = os.pipe()
        os.set_inheritable(reader, True)
        process = Child([compiler, f"@/dev/fd/{reader}"], stderr_pipe=os.pipe())
        self._spare = _Spare(os.path.realpath(compiler), process, writer)
        os.close(reader)

    def _end_spare(self) -> None:
        if self._spare:
            spare, self._spare = self._spare, None
            spare.process.stop(signal.SIGKILL)
            os.close(spare.pipe)

    def _shortened(self, argv: Sequence[str]) -> Sequence[str]:
        if sum(map(len, argv)) + len(argv) <= _MAX_COMMAND_LENGTH:
            return argv
        return [argv[0], "@" + self.write("arguments", _quoted(argv[1:]))]

    def remove_unfinished(self) -> None:
        """Remove the output that is being made."""
        path = self._unfinished
        # A device must stay, and so must a link to a stream such as /dev/stdout.
        if path and path != "-" and os.path.isfile(path) and not path.startswith("/dev/std"):
            with suppress(OSError):
                os.remove(path)

    def _stop(self, number: int, _: object) -> None:
        """Clean up after a signal, and die of it.

        Raising an exception would not do, since an import that is under way might swallow it.
        """
        if self._child:
            self._child.stop(signal.SIGTERM)
        self.remove_unfinished()
        self.__exit__()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)


def write_output(job: Job, text: str, mode: str) -> None:
    """Write text to where the job's own output goes."""
    write_to(job.output or "-", text, mode)


def write_to(path: str, text: str, mode: str) -> None:
    with open(os.dup(1) if path == "-" else path, mode) as file:
        file.write(encode(text))


def _is_stream(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _quoted(argv: Sequence[str]) -> str:
    return " ".join('"' + re.sub(r'["\\$]', r"\\\g<0>", word) + '"' for word in argv)
