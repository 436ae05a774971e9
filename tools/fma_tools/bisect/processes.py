"""Stopping a command, with all that it started."""

import os
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_SECONDS_TO_CLEAN_UP, _POLL_SECONDS = 2, 0.02


class _Process(NamedTuple):
    id: int
    parent: int
    group: int
    session: int


def stop(child: "subprocess.Popen[bytes]") -> None:
    """Stop a child that leads a session, and every process that it started.

    SIGTERM comes before SIGKILL, so that `make` removes half-made files.
    """
    sessions = {child.pid}
    try:
        _signal({child.pid} | _groups(sessions), signal.SIGTERM)
        deadline = time.monotonic() + _SECONDS_TO_CLEAN_UP
        while (_groups(sessions) or child.poll() is None) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
    finally:
        _signal({child.pid} | _groups(sessions), signal.SIGKILL)
        child.wait()


def _signal(groups: Iterable[int], number: int) -> None:
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)


def _groups(sessions: set[int]) -> set[int]:
    """The process groups in these sessions. Ninja and `timeout` start groups of their own.

    Any session that a member has started is added to `sessions`.
    """
    processes = list(_living())
    while True:
        members = {each.id for each in processes if each.session in sessions}
        started = {each.session for each in processes if each.parent in members}
        if started <= sessions:
            return {each.group for each in processes if each.id in members}
        sessions |= started


def _living() -> Iterator[_Process]:
    """Yield each process that has not ended. A system without /proc shows none."""
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):
            state, *numbers = (folder / "stat").read_bytes().rpartition(b")")[2].split()[:4]
            if state != b"Z":
                yield _Process(int(folder.name), *map(int, numbers))
