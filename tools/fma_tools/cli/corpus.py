"""Finding the files in folders, and working through them in parallel."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from fma_tools.cli.descriptions import IN_FORCE, Description, put_in_force
from fma_tools.cli.entry import prepare_interpreter
from fma_tools.text.files import STDIO
from fma_tools.text.source import InputError, Position

_File = TypeVar("_File")
_Result = TypeVar("_Result")

SUFFIXES = (".mlir", ".ll", ".ttir", ".fir")


def ir_files(paths: Sequence[str]) -> list[str]:
    """Return the given files and the IR files in the given folders, each once.

    A folder that holds none stays in the list, for `refuse_folder` to report.
    """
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


def _end_with_parent() -> None:
    """End this worker when its parent ends, since it would wait for ever if that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _start_worker(descriptions: Sequence[Description]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent stops the workers.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # tqdm's own lock is a semaphore, which a worker that is stopped would leave behind.
    tqdm.set_lock(threading.RLock())
    prepare_interpreter()
    put_in_force(descriptions)


@contextmanager
def _in_workers(
    work: Callable[[_File], _Result], files: Sequence[_File], count: int
) -> Iterator[Iterator[_Result]]:
    with ProcessPoolExecutor(count, None, _start_worker, (tuple(IN_FORCE),)) as pool:
        try:
            # `map` cancels what is left, and Python 3.11 then trips over a worker that was stopped.
            futures = deque(pool.submit(work, file) for file in files)
            yield (futures.popleft().result() for _ in files)
        except BrokenExecutor:
            message = "a worker was killed, perhaps for lack of memory; try a lower -j"
            raise ChildProcessError(message) from None
        except BaseException:
            for worker in multiprocessing.active_children():  # The executor would let them finish.
                worker.terminate()
            raise


def each_result(
    work: Callable[[_File], _Result], files: Sequence[_File], jobs: int
) -> Iterator[_Result]:
    """Yield the result for each file in order, with progress on a terminal.

    If a file is stdin, all the work is done in this process, since a worker has no stdin.
    """
    count = 1 if STDIO in files else min(jobs, len(files))
    with _in_workers(work, files, count) if count > 1 else nullcontext(map(work, files)) as results:
        hidden = None if len(files) > 1 else True
        yield from tqdm(results, total=len(files), unit="file", leave=False, disable=hidden)
