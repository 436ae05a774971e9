"""Asking the compiler, with `-###`, what it would run. So we parse none of the user's flags."""

import os
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from fma_tools.cc.child import Child
from fma_tools.cc.jobs import Job
from fma_tools.cc.messages import diagnostic
from fma_tools.text.source import InputError

_WORD = r' "((?>[^"\\]++|\\.)*+)"'
_JOB = re.compile(rf"^(?: \(in-process\)\n)?((?>{_WORD})++)\n", re.MULTILINE | re.DOTALL)
_MESSAGE = re.compile(r"^.*?: (?:\x1b\[[\d;]*m)*(?:fatal )?(error|warning|note): .*\n", re.M)
_VERSION = re.compile(r"\b(?:clang|flang|flang-new) version (\d+)")
_GCC_SIGN = "COLLECT_GCC="
_GCC_BANNER = r"(?ms)^Target: (\S+).*^gcc version (\d+)"
_RECORDS_COMMAND = ("-record-command-line", "-dwarf-debug-flags")


class JobList(NamedTuple):
    """What the driver would do for one command."""

    jobs: Sequence[Job]
    """There are no jobs if the driver refuses the command."""
    messages: str
    """What the driver would print before it ran the jobs."""
    verbose: bool
    version: int
    gcc_target: str = ""
    """The triple, if the compiler is GCC."""
    has_more_options: bool = False
    """Whether the driver also took options from a configuration file or from the environment."""


def ask_driver(command: Sequence[str], folder: str) -> JobList:
    """Return the jobs that the driver would run for a command.

    The driver's temporary files get names in `folder`, where nobody else can take them.
    """
    try:
        text = output_of(with_options(command, "-###"), TMPDIR=folder)
    except OSError as error:
        raise cannot_run(command[0], error) from None
    if _GCC_SIGN in text:
        return _ask_gcc(command, folder, text)
    # Queries such as -dumpmachine print no banner.
    if not (version := _VERSION.search(text)):
        _check_is_known(command)
        return JobList([], "", False, 0)
    jobs = [_parse_job(match[1]) for match in _JOB.finditer(text)]
    rest = _JOB.sub("", text)
    messages = list(_MESSAGE.finditer(rest))
    if any(match[1] == "error" for match in messages):  # Older drivers still exit with 0.
        jobs = []
    verbose = any(job.is_front_end and job.value("-v") is not None for job in jobs)
    shown = rest if verbose else "".join(match[0] for match in messages)
    has_more = "\nConfiguration file: " in rest or "CCC_OVERRIDE_OPTIONS" in os.environ
    return JobList(jobs, shown, verbose, int(version[1]), has_more_options=has_more)


def for_a_hunt(listed: JobList) -> JobList:
    """Give GCC's jobs the flags that they have throughout a hunt."""
    from fma_tools.cc.gcc.jobs import GccJob

    def changed(job: Job) -> Job:
        if isinstance(job, GccJob) and (job.emits_machine_code or job.precompiled_header):
            return job.for_a_hunt(listed.gcc_target)
        return job

    return listed._replace(jobs=list(map(changed, listed.jobs)))


def cannot_run(program: str, error: OSError) -> InputError:
    return InputError(diagnostic("error", f"cannot run '{program}': {error.strerror}"))


def _ask_gcc(command: Sequence[str], folder: str, text: str) -> JobList:
    from fma_tools.cc.gcc.jobs import parse_jobs, plain_command

    plain = plain_command(command)
    if plain != list(command) or not re.search(_GCC_BANNER, text):  # It may be translated.
        text = output_of([*plain, "-###"], TMPDIR=folder, LANGUAGE="C")
    banner, messages = re.search(_GCC_BANNER, text), list(_MESSAGE.finditer(text))
    jobs = [] if any(match[1] == "error" for match in messages) else parse_jobs(text)
    shown = "".join(match[0] for match in messages)
    target, version = banner.groups() if banner else ("unknown", 0)
    return JobList(jobs, shown, "-v" in plain, int(version), target)


def _check_is_known(command: Sequence[str]) -> None:
    words = [command[0], *takewhile(lambda word: not word.startswith(("-", "@")), command[1:])]
    text = output_of([*words, "--version"])
    if not _VERSION.search(text) and _GCC_SIGN not in output_of([*words, "-v"]):
        message = f"'{command[0]}' is not Clang, Flang or GCC"
        if "NVIDIA (R) Cuda" in text:
            message += ". Clang compiles CUDA too: fma-cc clang++ --cuda-gpu-arch=sm_80 file.cu"
        raise InputError(diagnostic("error", message))


def with_options(command: Sequence[str], *options: str) -> list[str]:
    """Return the command with more options.

    They go last, since the compiler may be several words, but before any `--`, after which all
    words are inputs.
    """
    end = command.index("--") if "--" in command else len(command)
    return [*command[:end], *options, *command[end:]]


def _parse_job(line: str) -> Job:
    argv = [re.sub(r"\\(.)", r"\1", word) for word in re.findall(_WORD, line, re.DOTALL)]
    for index, word in enumerate(argv[:-1]):
        if word in _RECORDS_COMMAND:
            argv[index + 1] = argv[index + 1].replace(" -###", "", 1)
    return Job(tuple(argv))


def output_of(argv: Sequence[str], **environment: str) -> str:
    stderr_pipe = _stand_in_for_stderr()
    child = Child(
        argv, stdin=os.devnull, stderr_pipe=stderr_pipe, with_stdout=True, environment=environment
    )
    return child.finish()[1]


def _stand_in_for_stderr() -> tuple[int, int]:
    """Return both ends of a pipe for the driver's stderr, or of a terminal if our stderr is one.

    The driver chooses its colours and its line width by that.
    """
    if not os.isatty(2):
        return os.pipe()
    import termios
    import tty

    reader, writer = os.openpty()
    tty.setraw(writer)
    termios.tcsetwinsize(writer, termios.tcgetwinsize(2))
    return reader, writer
