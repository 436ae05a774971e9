"""Reading `compile_commands.json`."""

import json
import os
import re
import shlex
from typing import Any, NamedTuple

from fma_tools.text.encoding import decode
from fma_tools.text.files import read_bytes
from fma_tools.text.printable import printable
from fma_tools.text.response_files import expanded
from fma_tools.text.source import InputError, Position

_C_FAMILY = (".c", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".m", ".mm")
_FORTRAN = (".f", ".for", ".ftn", ".fpp", ".f77", ".f90", ".f95", ".f03", ".f08")
_HEADERS = (".h", ".hh", ".hpp", ".hxx")
_PRECOMPILES = re.compile(r"-emit-pch|(?:-x)?(?:objective-)?c(?:\+\+)?-header")


class CompileCommand(NamedTuple):
    """How the build compiles one file."""

    directory: str
    file: str
    """The absolute path of the source file."""
    words: tuple[str, ...]
    """The words of the command, with its response files expanded."""
    precompiled: tuple[str, ...] = ()
    """The headers that the build precompiles."""

    @property
    def is_fortran(self) -> bool:
        return self.file.lower().endswith(_FORTRAN)


def is_database(path: str) -> bool:
    return path.lower().endswith(".json")


def is_source(path: str) -> bool:
    return path.lower().endswith(_C_FAMILY + _FORTRAN)


def read_database(path: str) -> tuple[list[CompileCommand], list[str]]:
    """Returns the commands for C, C++ and Fortran, and the files in other languages."""
    source = decode(path, read_bytes(path))
    try:
        entries = json.loads(source.text)
    except json.JSONDecodeError as error:
        raise source.error(error.pos, f"this is not JSON: {error.msg}") from None
    except RecursionError:
        entries = None
    if not isinstance(entries, list):
        raise InputError.at(Position(path), "this is no compilation database: it is not a list")
    every = dict.fromkeys(_command(path, n, entry) for n, entry in enumerate(entries, start=1))
    headers = tuple(dict.fromkeys(each.file for each in every if _precompiles(each)))
    compiling = [each for each in every if not _precompiles(each)]
    # Bear also records the front end that a driver starts.
    driven = {each.file for each in compiling if not _is_front_end(each)}
    known = [
        each._replace(precompiled=headers)
        for each in compiling
        if is_source(each.file) and not (_is_front_end(each) and each.file in driven)
    ]
    if not known:
        raise InputError.at(Position(path), "it names no C, C++ or Fortran file")
    return known, sorted({each.file for each in compiling if not is_source(each.file)})


def _precompiles(command: CompileCommand) -> bool:
    return command.file.endswith(_HEADERS) or any(map(_PRECOMPILES.fullmatch, command.words))


def _is_front_end(command: CompileCommand) -> bool:
    is_gccs = os.path.basename(command.words[0]) in ("cc1", "cc1plus", "f951")
    return is_gccs or command.words[1:2] in (("-cc1",), ("-fc1",))


def _whole(words: list[str], directory: str, path: str, number: int) -> tuple[str, ...]:
    try:
        whole = (words[0], *expanded(words[1:], directory))
        if not any("\0" in word for word in whole):
            return whole
        cause = "it is not text"
    except (OSError, ValueError) as error:
        cause = str(error)
    message = f"entry {number} has a response file that cannot be read: {cause}"
    raise InputError.at(Position(path), printable(message))


def _command(path: str, number: int, entry: Any) -> CompileCommand:
    try:
        words = entry["arguments"] if "arguments" in entry else shlex.split(entry["command"] + "")
        directory = os.path.abspath(os.path.join(os.path.dirname(path), entry["directory"]))
        file = os.path.normpath(os.path.join(directory, entry["file"]))
        if isinstance(words, list) and words and b"\0" not in os.fsencode(" ".join([file, *words])):
            return CompileCommand(directory, file, _whole(words, directory, path, number))
    except (LookupError, TypeError, ValueError):
        pass
    message = f'entry {number} needs "directory", "file", and a whole "command" or "arguments"'
    raise InputError.at(Position(path), message)
