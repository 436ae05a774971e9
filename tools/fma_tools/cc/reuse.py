"""Within a hunt, running a job again only if its files or its kept sites differ.

Each job has a folder in the hunt's cache, with a record for each time that it ran.
"""

import marshal
import os
import re
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from fma_tools.cc import messages
from fma_tools.cc.driver import JobList
from fma_tools.cc.fingerprints import fingerprint, fingerprint_of, stamp_of
from fma_tools.cc.gcc.jobs import GccJob
from fma_tools.cc.jobs import Job
from fma_tools.cc.outcomes import Compiled
from fma_tools.cc.settings import Settings
from fma_tools.cc.workspace import Workspace
from fma_tools.keep.lists import Place

_AFFECTS_COMPILERS = re.compile(r".*PATH|CCC_.*|CLANG_.*|GCC_.*|SDKROOT|.*_DEPLOYMENT_TARGET")
_WORKSPACE = "\0"
"""In a record, this stands for the temporary folder, which is a new one in each run."""
_COARSEST_CLOCK_NS = 2 * 10**9

_Files: TypeAlias = tuple[list[str], list[str]]
"""The files that a compiler reads for a source, and the Fortran modules that it writes."""
_known_files: dict[str, _Files | None] = {}
"""The compiler is asked once for each source, though it may compile the source several times."""


class Reuse:
    """The cache of the jobs that have run in one hunt."""

    def __init__(self, settings: Settings, workspace: Workspace) -> None:
        self._settings, self._workspace = settings, workspace.folder
        self._running = workspace

    def job_list(self, command: Sequence[str], ask: Callable[[], JobList]) -> JobList:
        responses = [fingerprint_of(word[1:]) for word in command if word.startswith("@")]
        path = os.path.join(self._folder_for("driver", command, responses), "jobs")
        with suppress(FileNotFoundError), open(path, "rb") as file:
            jobs, *rest = marshal.loads(file.read())
            listed = JobList([], *rest)
            kind = GccJob if listed.gcc_target else Job
            return listed._replace(jobs=[kind(map(self._real, argv), env) for argv, env in jobs])
        listed = ask()
        # For offloading, the driver makes folders, which a later run would lack.
        if listed.jobs and not any(entry.is_dir() for entry in os.scandir(self._workspace)):
            jobs = [(self._relocatable(job.argv), job.environment) for job in listed.jobs]
            _store(path, (jobs, *listed[1:]))
        return listed

    def run(
        self, job: Job, run: Callable[[], Compiled | None], *, follows_request: bool = True
    ) -> Compiled:
        """Replay a job from the cache, or else run it and record it if it succeeds.

        `follows_request` says whether the job's result depends on the files that the hunt keeps
        whole.
        """
        settings = self._settings
        assert settings.bisection
        if not os.path.isfile(job.source) or job.output in (None, "-"):
            return run() or Compiled()
        own = [entry[:2] for entry in settings.own_keep.entries] if settings.own_keep else []
        key: list[object] = [settings.pipelines, settings.remarks, settings.choice, own]
        if job.is_flang:
            from fma_tools.cc.job_files import flang_input

            key.append(text := flang_input(job, self._running))
            _known_files[job.source] = ([], []) if text else None
        elif isinstance(job, GccJob) and job.is_compiler and follows_request:
            is_all = settings.keep is not None and settings.keep.everything
            key += settings.bisection.keeps_whole(job.source), is_all
        folder = self._folder_for(self._relocatable(job.argv), key)
        for name in os.listdir(folder):
            if name.endswith(".record") and (outcome := self._replay(job, f"{folder}/{name}")):
                return outcome
        if (files := self._files_of(job)) is None:
            return run() or Compiled()
        return self._record(job, run, files, folder)

    def _files_of(self, job: Job) -> _Files | None:
        # GCC gives the assembly of each source the same name.
        if job.source not in _known_files or job.source.startswith(self._workspace):
            from fma_tools.cc.job_files import files_of

            found = files_of(job, self._running)
            _known_files[job.source] = found[:2] if found and found.is_complete else None
        return _known_files[job.source]

    def _record(
        self, job: Job, run: Callable[[], Compiled | None], files: _Files, folder: str
    ) -> Compiled:
        # An option may name a file too, such as a profile to read or a dump to write.
        words = (word.rpartition("=")[2] if word[:1] == "-" else word for word in job.argv[1:])
        stamps = {path: stamp_of(path) for path in (*words, *files[0])}
        first_message = len(messages.shown)
        outcome = run() or Compiled()
        written = {path for path, stamp in stamps.items() if stamp_of(path) != stamp}
        written.update(files[1], [job.output or ""])
        if all(map(os.path.isfile, written)):  # It is not so for /dev/null.
            read = [path for path, stamp in stamps.items() if stamp and path not in written]
            sites = [tuple(site) for site in outcome.sites]
            inputs = dict(zip(self._relocatable(read), map(_state_of, read), strict=True))
            outputs = dict(zip(self._relocatable(written), map(_read, written), strict=True))
            results = outputs, "".join(messages.shown[first_message:]), outcome.warnings
            path = os.path.join(folder, f"{os.urandom(8).hex()}.record")
            _store(path, (sites, self._kept(sites), inputs, files, results))
        return outcome

    def _replay(self, job: Job, record: str) -> Compiled | None:
        sites, kept, inputs, files, (outputs, shown, warnings) = marshal.loads(_read(record))
        if not all(_is_unchanged(self._real(path), state) for path, state in inputs.items()):
            return None
        _known_files[job.source] = files
        if kept != self._kept(sites):
            return None
        for path, data in outputs.items():
            with suppress(FileNotFoundError):
                os.remove(self._real(path))  # It may be a hard link into another cache.
            with open(self._real(path), "wb") as output:
                output.write(data)
        messages.show(shown)
        return Compiled([Place(*site) for site in sites], warnings)

    def _kept(self, sites: Iterable[Any]) -> list[bool]:
        return [Place(*site) in (self._settings.keep or ()) for site in sites]

    def _folder_for(self, *key: object) -> str:
        assert self._settings.bisection
        names = sorted(filter(_AFFECTS_COMPILERS.fullmatch, os.environ))
        variables = [(name, os.environ[name]) for name in names]
        name = fingerprint(ascii((os.getcwd(), variables, key)).encode())
        os.makedirs(folder := os.path.join(self._settings.bisection.cache, name), exist_ok=True)
        return folder

    def _relocatable(self, words: Iterable[str]) -> list[str]:
        return [word.replace(self._workspace, _WORKSPACE) for word in words]

    def _real(self, word: str) -> str:
        return word.replace(_WORKSPACE, self._workspace)


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _state_of(path: str) -> object:
    """Return the stamp of an old file, such as a system header, and a new file's fingerprint.

    A new file may be generated again with the same text, or change within one tick of the clock.
    """
    stamp = stamp_of(path)
    is_old = stamp and stamp[0] < time.time_ns() - _COARSEST_CLOCK_NS
    return stamp if is_old else fingerprint_of(path)


def _is_unchanged(path: str, state: object) -> bool:
    return state == (fingerprint_of(path) if isinstance(state, str) else stamp_of(path))


def _store(path: str, value: Any) -> None:
    """Write a record, and rename it when it is whole, since a timeout may kill us at any moment."""
    with open(f"{path}.{os.getpid()}", "wb") as file:
        marshal.dump(value, file)
    os.rename(file.name, path)
