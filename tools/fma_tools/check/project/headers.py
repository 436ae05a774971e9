"""Giving Clang the text of a precompiled header, which fits only the flags it was made with."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from fma_tools.check.project.database import CompileCommand

_FORCED = re.compile(r"--?include(-pch)?(?:=(.+))?|-include([^-].*)", re.DOTALL)
_SYSTEM_PRAGMA = re.compile(rb"(?m)^#pragma (?:clang|GCC) system_header")


def with_headers_as_text(
    flags: Sequence[str], command: CompileCommand, output: str
) -> Iterator[str]:
    """Yields the flags, with each precompiled header replaced by its text where that is found.

    A header that has to be copied is put beside `output`.
    """
    headers: dict[str, None] = {}
    words = iter(flags)
    for word in words:
        option = [word, next(words, "")] if word == "-Xclang" else [word]
        if not (forced := _FORCED.fullmatch(option[-1])):
            yield from option
            continue
        name = forced[2] or forced[3] or next((w for w in words if w != "-Xclang"), "")
        header = _found(os.path.splitext(name)[0] if forced[1] else name, command)
        if header or not forced[1]:
            headers[header or name] = None
        else:
            yield from ("-include-pch", name, "-Xclang", "-fno-validate-pch")
    for number, header in enumerate(headers):
        if os.path.basename(header).startswith("cmake_pch.") and os.path.isabs(header):
            # CMake calls its list of headers a system header, which would hide the project's own.
            copy = Path(f"{output}.{number}.h")
            copy.write_bytes(_SYSTEM_PRAGMA.sub(b"", Path(header).read_bytes()))
            yield from ("-iquote", os.path.dirname(header))
            header = str(copy)
        # For a plain -include, the driver would take a precompiled header that lies beside it.
        yield from ("-Xclang", "-include", "-Xclang", header)


def _found(name: str, command: CompileCommand) -> str | None:
    """Finds a header in the command's folder, or else in the database, as Meson needs."""
    base = os.path.basename(name)
    listed = [path for path in command.precompiled if os.path.basename(path) == base]
    paths = [os.path.join(command.directory, name), *(listed if len(listed) == 1 else ())]
    return next((os.path.abspath(path) for path in paths if os.path.isfile(path)), None)
