"""Finding the files in folders, and working through them in parallel."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from multiprocessing.pool import Pool
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from fma_tools.cli.descriptions import IN_FORCE, Description, put_in_force
from fma_tools.cli.entry import prepare_interpreter
from fma_tools.text.files import STDIO
from fma_tools.text.source import InputError, Position

_File = TypeVar("_File")
_Result = TypeVar("_Result")

_POLL_SECONDS = 0.5
SUFFIXES = (".mlir", ".ll", ".ttir", ".fir")


def ir_files(paths: Sequence[str]) -> list[str]:
    """Each file once. A folder that holds none stays, for `refuse_folder` to report."""
    files: dict[str, str] = {}
    for path in paths:
        # To pathlib, an empty name is the current folder.
        entries = Path(path).rglob("*") if os.path.isdir(path) else ()
        inside = (each for each in entries if each.suffix in SUFFIXES)
        for file in sorted(str(each) for each in inside if not each.is_dir()) or [path]:
            files.setdefault(os.path.realpath(file), file)
    return list(files.values())


def refuse_folder(path: str) -> None:
    if os.path.isdir(path):
        kinds = ", ".join(f"*{suffix}" for suffix in SUFFIXES)
        raise InputError.at(Position(path), f"the folder holds no file of these kinds: {kinds}")


def _start_worker(descriptions: Sequence[Description]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent stops the pool.
    prepare_interpreter()
    put_in_force(descriptions)


def _in_pool(
    pool: Pool, work: Callable[[_File], _Result], files: Sequence[_File]
) -> Iterator[_Result]:
    """A pool would wait for ever for the result of a worker that was killed."""
    workers, results = multiprocessing.active_children(), pool.imap(work, files)
    while all(worker.is_alive() for worker in workers):
        try:
            yield results.next(_POLL_SECONDS)
        except multiprocessing.TimeoutError:
            pass
        except StopIteration:
            return
    raise ChildProcessError("a worker was killed, perhaps for lack of memory; try a lower -j")


def each_result(
    work: Callable[[_File], _Result], files: Sequence[_File], jobs: int
) -> Iterator[_Result]:
    """In the order of the files, with progress on a terminal. A worker has no stdin."""
    count = 1 if STDIO in files else min(jobs, len(files))
    with Pool(count, _start_worker, [tuple(IN_FORCE)]) if count > 1 else nullcontext() as pool:
        results = _in_pool(pool, work, files) if pool else map(work, files)
        hidden = None if len(files) > 1 else True
        yield from tqdm(results, total=len(files), unit="file", leave=False, disable=hidden)
