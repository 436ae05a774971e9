"""Calling the code that needs xDSL: in the resident worker, or else in this process."""

import fcntl
import os
import pickle
import resource
import socket
import stat
import sys
from contextlib import suppress
from typing import Any

from fma_tools.cc.fingerprints import installation
from fma_tools.cc.outcomes import Failure

SWITCH = "FMA_CC_WORKER"
"""This variable gives the seconds for which an idle worker stays. With 0, none is started."""
READY = b"."
_IDLE_SECONDS, _SECONDS_TO_START = 60, 30
# A worker inherits these, so it serves only those who have the same.
_LIMITS = (resource.RLIMIT_AS, resource.RLIMIT_DATA, resource.RLIMIT_CPU, resource.RLIMIT_STACK)


def call(name: str, argument: object) -> Any:
    """Call a function of `compilation.py`."""
    answer = None
    setting = os.environ.get(SWITCH) or str(_IDLE_SECONDS)
    if seconds := int(setting[:6]) if setting.isdecimal() else 0:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            answer = _ask_worker((os.getcwd(), name, argument), seconds)
    result, failure = answer or attempt(name, argument)
    if failure:
        raise Failure(failure)
    return result


def attempt(name: str, argument: object) -> tuple[object, str]:
    """Call a function of `compilation.py` in this process.

    Return its result, and the reason if there is none.
    """
    from fma_tools.text.source import InputError, summary

    try:
        from fma_tools.cc import compilation

        return getattr(compilation, name)(argument), ""
    except InputError as error:
        return None, str(error).partition("\n")[0].split(": error: ", 1)[-1]
    except MemoryError:
        return None, "out of memory"
    except Exception as error:
        return None, f"a fault in fma-cc itself: {summary(error)}"


def _ask_worker(request: object, idle_seconds: int) -> Any:
    address = os.path.join(_private_folder(), installation(*map(resource.getrlimit, _LIMITS)))
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_SECONDS_TO_START)
        if connection.connect_ex(address):
            _start(address, idle_seconds)
            connection.connect(address)
        if connection.recv(len(READY)) != READY:
            raise EOFError
        connection.settimeout(None)
        connection.sendall(pickle.dumps(request))
        with connection.makefile("rb") as stream:
            return pickle.load(stream)


def _private_folder() -> str:
    """Return a folder in which no other user can reach a socket, or plant one.

    It is not under TMPDIR, which builds often change.
    """
    parent = os.environ.get("XDG_RUNTIME_DIR") or "/tmp"
    folder = os.path.join(parent, f"fma-cc-worker-{os.geteuid()}")
    with suppress(FileExistsError):
        os.mkdir(folder, 0o700)
    status = os.lstat(folder)
    if status.st_uid != os.geteuid() or not stat.S_ISDIR(status.st_mode) or status.st_mode & 0o77:
        raise PermissionError(folder)
    return folder


def _start(address: str, idle_seconds: int) -> None:
    """Start the worker. We listen on its behalf, so that requests queue up while it loads."""
    import subprocess  # Only the first file of a build needs it.

    lock_path = os.path.join(os.path.dirname(address), "lock")
    with open(lock_path, "a") as lock, socket.socket(socket.AF_UNIX) as listener:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with socket.socket(socket.AF_UNIX) as probe:
            if not probe.connect_ex(address):
                return  # Another job of a parallel build came first.
        with suppress(FileNotFoundError):
            os.remove(address)
        listener.bind(address)
        listener.listen(socket.SOMAXCONN)
        subprocess.Popen(
            [sys.executable, "-P", "-m", "fma_tools.cc.resident", str(idle_seconds)],
            stdin=listener.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,
        )
