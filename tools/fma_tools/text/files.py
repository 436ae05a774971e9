"""Reading an input within its size limit, and writing an output whole or not at all."""

import errno
import os
import re
import shlex
import stat
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, NamedTuple

from fma_tools.text.encoding import KEEP_BYTES, decode
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError, Position, Source

MAX_MEBIBYTES = 256
STDIO = "-"
_BYTECODE_MAGIC = b"ML\xefR"
_BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_SPIRV_MAGIC = (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03")
_LOOKS_LIKE_PTX = re.compile(rb"(?:\xef\xbb\xbf)?(?>\s|//.*+)*+\.version\s+\d")
_LLVM_ONLY = r"source_filename|target\s|define\s|declare\s|module asm|attributes\s|[@$]|%.*= *type "
LLVM_IR_START = re.compile(rf"(?>\s|;.*+)*+(?:{_LLVM_ONLY}|[!^]|\Z)")
_LOOKS_LIKE_LLVM_IR = re.compile(rf"(?:\xef\xbb\xbf)?\s*+(?:;|{_LLVM_ONLY})".encode())
_DESCRIPTOR = re.compile(r"(?:/dev|/proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d{1,9})")
_MAX_LINKS = 40


class Bytecode(NamedTuple):
    """An input in MLIR's binary form."""

    name: str
    data: bytes


class LlvmSource(Source):
    """LLVM IR, with its line endings as they were."""


def load(path: str) -> Source | Bytecode:
    return source_of(_name(path), read_bytes(path))


def _name(path: str) -> str:
    return "<stdin>" if path == STDIO else path


def read_bytes(path: str) -> bytes:
    name = _name(path)
    limit = MAX_MEBIBYTES << 20
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIO else _open(path, "rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise InputError.at(Position(name), f"cannot read the file: {error.strerror}") from None
    if len(data) > limit:
        message = f"the input is larger than the limit of {MAX_MEBIBYTES} MiB"
        raise InputError.at(Position(name), message)
    return data


def _way_to_text(name: str, data: bytes) -> str | None:
    """Say how to convert an input in a format that we recognise and do not read."""
    file = [] if name.startswith("<") else [printable(name)]
    if data.startswith(_BITCODE_MAGIC):
        convert = shlex.join(["llvm-dis", *file, "-o", "-"])
        return f"this is LLVM bitcode; convert it to text with: {convert}"
    if data.startswith(_SPIRV_MAGIC):
        convert = shlex.join(["mlir-translate", "--deserialize-spirv", *file])
        return f"this is a SPIR-V binary; convert it to MLIR with: {convert}"
    if _LOOKS_LIKE_PTX.match(data):
        return "this is PTX, which is not read; give the LLVM IR or MLIR that it was made from"
    return None


def source_of(name: str, data: bytes) -> Source | Bytecode:
    if advice := _way_to_text(name, data):
        raise InputError.at(Position(name), advice)
    if data.startswith(_BYTECODE_MAGIC):
        return Bytecode(name, data)
    if name.endswith(".ll") or _LOOKS_LIKE_LLVM_IR.match(data):
        return LlvmSource(name, data.decode("utf-8-sig", KEEP_BYTES))
    return decode(name, data)


def is_stdout(path: str) -> bool:
    return path == STDIO or _own_descriptor(path) == 1


def is_same_file(output: str, input_: str) -> bool:
    """Whether writing `output` would replace the input, under whatever name."""
    if _is_stream(output) or not os.path.isfile(output):
        return False
    return _identity(output, stdio=1) == _identity(input_, stdio=0)


def check_output(path: str, *, inputs: Sequence[str] = (), outputs: Sequence[str] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or would destroy another file."""
    with _writing(path):
        if path != STDIO:
            _check_writable(path)
        if (identity := _identity(path, stdio=1)) is None:
            return
        clashes = [("input", each) for each in inputs if _identity(each, stdio=0) == identity]
        # Open descriptors may share a file, as after 2>&1, since neither replaces it.
        rivals = (each for each in outputs if not (_is_stream(path) and _is_stream(each)))
        clashes += [("output", each) for each in rivals if _identity(each, stdio=1) == identity]
    if clashes:
        role, other = clashes[0]
        name = f"standard {role}" if other == STDIO else f"the {role} '{printable(other)}'"
        raise InputError.at(Position(path), f"cannot write the file: it is also {name}")


def write_bytes(path: str, data: bytes) -> None:
    sys.stdout.flush()  # What was printed comes first, whatever name the stream goes by.
    if path == STDIO:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    with _writing(path):
        _check_writable(path)
        if _is_stream(path) or (os.path.exists(path) and not os.path.isfile(path)):
            # A device, a pipe or a file that someone holds open cannot be replaced.
            with _open(path, "ab" if _own_descriptor(path) is None else "wb") as stream:
                stream.write(data)
        else:
            _replace(Path(_resolved(path)), data)


@contextmanager
def _writing(path: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has had enough, which is no fault in the input.
    except OSError as error:
        raise InputError.at(Position(path), f"cannot write the file: {error.strerror}") from None


def _resolved(path: str) -> str:
    """Like `realpath`, but it stops at a descriptor and keeps a final slash."""
    for _ in range(_MAX_LINKS):
        folder, name = os.path.split(path)
        path = os.path.join(os.path.realpath(folder), name)
        if _DESCRIPTOR.fullmatch(path) or not os.path.islink(path):
            break
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    return path


def _is_stream(path: str) -> bool:
    return path == STDIO or _DESCRIPTOR.fullmatch(_resolved(path)) is not None


def _own_descriptor(path: str) -> int | None:
    match = _DESCRIPTOR.fullmatch(_resolved(path))
    if match and (not match["process"] or match["process"] == os.readlink("/proc/self")):
        return int(match["number"])
    return None


def _open(path: str, mode: str) -> IO[bytes]:
    """Open a file, or reuse our own descriptor if the path names one.

    Opening /dev/stdout anew would lose the position and the mode that the shell gave it.
    """
    descriptor = _own_descriptor(path)
    return open(path, mode) if descriptor is None else open(descriptor, mode, closefd=False)


def _identity(path: str, *, stdio: int) -> tuple[int, int] | str | None:
    """Return a key that is the same for all names of one file.

    It is None for a device, which any number of outputs may share.
    """
    if path != STDIO and not os.path.exists(path):
        return _resolved(path)
    status = os.stat(stdio if path == STDIO else path)
    is_file = stat.S_ISREG(status.st_mode) or stat.S_ISFIFO(status.st_mode)
    return (status.st_dev, status.st_ino) if is_file else None


def _check_writable(path: str) -> None:
    if os.path.basename(_resolved(path)) in ("", ".", "..") or os.path.isdir(path):
        raise OSError(errno.EISDIR, "the name is that of a folder")
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        if _is_stream(path) or not os.path.isdir(os.path.dirname(path) or "."):
            raise
        return
    # Renaming over a file needs no right to it, and `access` lets root write anything.
    if not _is_stream(path) and not (mode & 0o222 and os.access(path, os.W_OK)):
        raise OSError(errno.EACCES, "it is read-only")


def _replace(target: Path, data: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".fma-") as folder:
        draft = Path(folder, "draft")
        draft.write_bytes(data)
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
