"""Hashes of data, of files, and of this installed version of the project."""

import hashlib
import os
import stat
import sys
from collections.abc import Iterator


def fingerprint(data: bytes) -> str:
    """Return a hash of the data.

    It is short, since it also names a socket, whose whole path has about 100 bytes.
    """
    return hashlib.blake2b(data, digest_size=8).hexdigest()


def fingerprint_of(path: str) -> str | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return fingerprint(file.read())


def stamp_of(path: str) -> tuple[int, int, int, int] | None:
    """Return a file's times of change and of modification, its size and its inode."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    stamp = found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino
    return stamp if stat.S_ISREG(found.st_mode) else None


def installation(*more: object) -> str:
    """Return a hash of this installation and of `more`.

    It changes with our own files, and when a package is installed beside them.
    """
    import fma_dialect
    import fma_passes
    import fma_tools

    packages = (package.__path__[0] for package in (fma_dialect, fma_passes, fma_tools))
    ours = sorted(path for folder in packages for path in _files(folder))
    others = [path for path in sys.path if path.endswith("-packages") and os.path.isdir(path)]
    stamps = [(path, os.stat(path).st_mtime_ns) for path in (*ours, *others)]
    return fingerprint(ascii((sys.version, stamps, more)).encode())


def _files(folder: str) -> Iterator[str]:
    for entry in os.scandir(folder):
        if entry.name.endswith((".py", ".csv")):
            yield entry.path
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _files(entry.path)
