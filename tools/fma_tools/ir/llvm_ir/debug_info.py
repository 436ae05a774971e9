"""From an instruction's `!dbg` to its place in the source."""

import os
import re
from functools import cached_property
from typing import NamedTuple

from fma_tools.ir.llvm_ir.syntax import STRING, unquoted
from fma_tools.text.source import Position

ATTACHMENT = re.compile(r",\s*!dbg\s*(!\d+)")
_NODE = re.compile(r"\n(!\d+) = (?:distinct )?!DI(?:Loc|Subp|Lex|File|CompileU)\w*+\(([^\n]*+)")
_FIELD = re.compile(rf"\b(\w++):\s*+({STRING}|!?\d{{1,12}})|{STRING}")
_ARGUMENT = re.compile(rf"DILocalVariable\(name: ({STRING}), arg: (\d{{1,9}}), scope: (!\d+)")
_SUBPROGRAM = re.compile(r"!dbg\s*(!\d+)")
_UNIT = re.compile(r"!llvm\.dbg\.cu = !\{(!\d+)")


class InlinedCopy(NamedTuple):
    """One copy of a source function's code: the function itself, or the code of an inlined call."""

    function: Position
    node: str
    """The metadata of the inlined call, or else that of the function."""


class DebugInfo:
    """A module's debug metadata. Each node is parsed when it is first needed."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._parsed: dict[str, dict[str, str]] = {}

    @cached_property
    def _nodes(self) -> dict[str, str]:
        return dict(_NODE.findall(self._text))

    def _node(self, name: str) -> dict[str, str]:
        if name not in self._parsed:
            self._parsed[name] = dict(_FIELD.findall(self._nodes.get(name, "")))
        return self._parsed[name]

    def _file(self, scope: str) -> tuple[str, str]:
        file = self._node(self._node(scope).get("file", ""))
        return unquoted(file.get("directory", "")), unquoted(file.get("filename", ""))

    @cached_property
    def _unit_file(self) -> tuple[str, str]:
        unit = _UNIT.search(self._text)
        return self._file(unit[1]) if unit else ("", "")

    @property
    def directory(self) -> str:
        """The folder in which the compiler ran, at which the files' names start."""
        return self._unit_file[0]

    @property
    def main_file(self) -> str:
        return self._unit_file[1]

    def is_main_file(self, path: str) -> bool:
        """Whether a path names the file that was compiled, and not a header.

        Clang spells the main file in one way for the unit, and in another for its code.
        """
        names = ("-" if each == "<stdin>" else each for each in (path, self.main_file))
        return len({os.path.normpath(os.path.join(self.directory, name)) for name in names}) == 1

    def files(self) -> set[str]:
        """Return the files in which a function or a block starts."""
        return {self._path(name) for name, fields in self._nodes.items() if " file: " in fields}

    def lines_with_code(self) -> set[tuple[str, int]]:
        """The file and line of each instruction that has one."""
        nodes = (node for node in map(self._node, self._nodes) if "file" not in node)
        return {
            (self._path(n["scope"]), int(n["line"]))
            for n in nodes
            if {"scope", "line"} <= n.keys() and n["line"].isdecimal()
        }

    def _path(self, scope: str) -> str:
        directory, file = self._file(scope)
        return file if directory == self.directory else os.path.join(directory, file)

    @cached_property
    def _arguments(self) -> dict[str, dict[int, str]]:
        found: dict[str, dict[int, str]] = {}
        for name, number, scope in _ARGUMENT.findall(self._text):
            found.setdefault(scope, {})[int(number)] = unquoted(name)
        return found

    def argument_names(self, header: str) -> list[str]:
        """What the source calls the arguments of the function with this header."""
        subprogram = _SUBPROGRAM.search(header)
        names = self._arguments.get(subprogram[1] if subprogram else "", {})
        return [names[number] for number in sorted(names)]

    def function_place(self, header: str) -> Position | None:
        """Where the function with this header is defined, unless the compiler made it up."""
        return self._start_of(match[1] if (match := _SUBPROGRAM.search(header)) else "")

    def inlined_copy(self, code: str) -> InlinedCopy | None:
        """The copy of a source function that the instruction belongs to."""
        attachment = ATTACHMENT.search(code)
        location = self._node(attachment[1] if attachment else "")
        scope, seen = location.get("scope", ""), set()
        while "unit" not in self._node(scope) and scope not in seen:
            seen.add(scope)
            scope = self._node(scope).get("scope", "")
        start = self._start_of(scope)
        return start and InlinedCopy(start, location.get("inlinedAt", scope))

    @cached_property
    def has_columns(self) -> bool:
        return ", column: " in self._text

    def _start_of(self, subprogram: str) -> Position | None:
        line, path = self._node(subprogram).get("line", ""), self._path(subprogram)
        return Position(path, int(line), 1) if line.isdecimal() and path else None

    def places(self, code: str) -> list[Position]:
        """Return the instruction's source place, and then each call that it was inlined through."""
        attachment = ATTACHMENT.search(code)
        name, found = attachment[1] if attachment else "", {}
        while name not in found and (node := self._node(name)):
            path = self._path(node.get("scope", ""))
            line, column = (node.get(key, "") for key in ("line", "column"))
            found[name] = Position(path, *(int(n) if n.isdecimal() else 0 for n in (line, column)))
            name = node.get("inlinedAt", "")
        places = list(found.values())
        # Line 0 marks an instruction that the optimiser merged from several.
        return places if places and places[0].file and places[0].line else []
