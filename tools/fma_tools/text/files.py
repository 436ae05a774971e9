"""Reading an input within its size limit, and writing an output whole or not at all."""

import io
import os
import stat
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from fma_tools.text.source import InputError, Position, Source

MAX_MEBIBYTES = 256
STDIO = "-"
_BYTECODE_MAGIC = b"ML\xefR"
# Bytes that are not UTF-8, as in a Latin-1 string or comment, pass through untouched.
_KEEP_BYTES = "surrogateescape"


class Bytecode(NamedTuple):
    name: str
    data: bytes


def load(path: str) -> Source | Bytecode:
    name = "<stdin>" if path == STDIO else path
    limit = MAX_MEBIBYTES << 20
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIO else open(path, "rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise InputError.at(Position(path), f"cannot read the file: {error.strerror}") from None
    if len(data) > limit:
        message = f"the input is larger than the limit of {MAX_MEBIBYTES} MiB"
        raise InputError.at(Position(name), message)
    return Bytecode(name, data) if data.startswith(_BYTECODE_MAGIC) else decode(name, data)


def decode(name: str, data: bytes) -> Source:
    return Source(name, io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", _KEEP_BYTES).read())


def encode(text: str) -> bytes:
    return text.encode("utf-8", _KEEP_BYTES)


def write_bytes(path: str, data: bytes) -> None:
    if path == STDIO:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            Path(path).write_bytes(data)  # A device or a pipe cannot be replaced.
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise InputError.at(Position(path), f"cannot write the file: {error.strerror}") from None


def _replace(target: Path, data: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".fma-") as folder:
        draft = Path(folder, "draft")
        draft.write_bytes(data)
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
