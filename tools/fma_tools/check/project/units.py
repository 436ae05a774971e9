"""Compiling a project's files to IR, and sharing out its own functions among them."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from fma_tools.check.project.commands import ir_command, is_for_gcc, working_folder
from fma_tools.check.project.database import CompileCommand
from fma_tools.check.project.selection import Selection
from fma_tools.cli.corpus import each_result
from fma_tools.ir.llvm_ir.debug_info import DebugInfo
from fma_tools.ir.llvm_ir.outline import Outline
from fma_tools.keep.lists import relative_path
from fma_tools.text.encoding import encode
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError, Position

_DRIVER_ERROR = re.compile(r"^(?:[\w+.-]+: )?error: (.*)", re.MULTILINE)
_ERROR = re.compile(r"^.*:\d+: (?:fatal )?error: .*", re.MULTILINE)
_QUOTED = re.compile(r"'([^']+)'")
_DEPENDENCY = re.compile(r"(?:\\[^\n]|[^\s\\])+")
_HEADERS = ("", ".h", ".hh", ".hpp", ".hxx", ".tcc", ".ipp", ".inl", ".inc")
# Numbers that count through a whole module.
_NUMBERING = re.compile(r"(?<=[!#.])\d+")


class Unit(NamedTuple):
    """A file of IR to check. The other fields are for one that was compiled from a project."""

    path: str
    source: str = ""
    functions: frozenset[str] | None = None
    is_for_gcc: bool = False
    error: str | None = None


class _Function(NamedTuple):
    """A function's identity, which is the same in every file that has the function."""

    name: str
    file: str
    line: int
    code: bytes


class _Compiled(NamedTuple):
    unit: Unit
    functions: Sequence[_Function] = ()
    """The file's functions, without those from system headers."""


def compiled_units(selection: Selection, folder: str, jobs: int) -> Iterator[Unit]:
    """Compiles the selection to IR. A function that several files have is checked in the first."""
    commands = selection.to_compile()
    tasks = [(each, os.path.join(folder, f"{n}.ll")) for n, each in enumerate(commands)]
    done: dict[str, _Compiled] = {}
    while tasks:
        results = list(each_result(_compile, tasks, 1 if tasks[0][0].is_fortran else jobs))
        done |= {each.unit.path: each for each in results}
        # A Fortran file may stand before those of its modules.
        again = [task for task in tasks if task[0].is_fortran and done[task[1]].unit.error]
        tasks = again if len(again) < len(tasks) else []
    if not any(each.unit.error for each in done.values()):
        selection.check_reach({f.file for each in done.values() for f in each.functions})
    seen: set[_Function] = set()
    for command, (unit, functions) in zip(commands, done.values(), strict=True):
        is_whole = selection.holds(command.file)
        chosen = {each for each in functions if is_whole or selection.holds(each.file)}
        own = frozenset(each.name for each in chosen - seen)
        seen |= chosen
        if own or (unit.error and (is_whole or selection.included)):
            yield unit._replace(functions=own)


def _compile(task: tuple[CompileCommand, str]) -> _Compiled:
    command, output = task
    unit = Unit(output, relative_path(command.file, "."), None, is_for_gcc(command))
    try:
        _run(ir_command(command, output), working_folder(command, output), unit.source)
        return _Compiled(unit, list(_own_functions(command, output)))
    except InputError as error:
        return _Compiled(unit._replace(error=str(error)))
    except OSError as error:
        message = printable(f"cannot compile it to IR: {error}")
        return _Compiled(unit._replace(error=str(InputError.at(Position(unit.source), message))))


def _run(words: list[str], directory: str, source: str) -> None:
    """Runs the compiler, and tries again without each flag that it rejects, such as GCC's own."""
    while True:
        done = subprocess.run(
            words, cwd=directory, input="", capture_output=True, text=True, errors="replace"
        )
        if not done.returncode:
            return
        complaints = (text.partition("; did you")[0] for text in _DRIVER_ERROR.findall(done.stderr))
        named = {name for text in complaints for name in _QUOTED.findall(text)}
        if (fewer := [word for word in words if not _is_among(word, named)]) == words:
            first = _ERROR.search(done.stderr) or _DRIVER_ERROR.search(done.stderr)
            cause = first[0] if first else f"status {done.returncode}"
            message = f"{os.path.basename(words[0])} cannot compile it: {cause}"
            raise InputError.at(Position(source), printable(message))
        words = fewer


def _is_among(word: str, named: set[str]) -> bool:
    name, sign, value = word.partition("=")
    is_flag = word.startswith(("-f", "-m", "-W", "--p", "-std", "-specs", "-static", "-pedantic"))
    return is_flag and not named.isdisjoint((word, name + sign, value or word))


def _own_functions(command: CompileCommand, output: str) -> Iterator[_Function]:
    def read(path: str) -> str:
        return Path(path).read_text("utf-8", "surrogateescape")

    def resolved(path: str) -> str:
        return os.path.realpath(os.path.join(command.directory, path))

    text, listed = read(output), "" if command.is_fortran else read(f"{output}.d")
    own = {resolved(re.sub(r"[\\$](.)", r"\1", each)) for each in _DEPENDENCY.findall(listed)}
    debug_info = DebugInfo(text)
    for function in Outline(text).functions:
        if (place := debug_info.function_place(function.header)) is None:
            continue
        path = resolved(place.file)
        # A `#line` may name a file that is no dependency, such as a grammar.
        if command.is_fortran or path in own or os.path.splitext(path)[1] not in _HEADERS:
            code = blake2b(encode(_NUMBERING.sub("", function.body))).digest()
            yield _Function(f"@{function.name}", path, place.line, code)
