"""From an instruction's `!dbg` to its place in the source."""

import os
import re
from functools import cached_property

from fma_tools.llvm_ir.syntax import STRING, unquoted
from fma_tools.text.source import Position

ATTACHMENT = re.compile(r",\s*!dbg\s*(!\d+)")
_NODE = re.compile(r"\n(!\d+) = (?:distinct )?!DI(?:Loc|Subp|Lex|File|CompileU)\w*+\(([^\n]*+)")
_FIELD = re.compile(rf"\b(\w++):\s*+({STRING}|!?\d{{1,12}})|{STRING}")
_UNIT = re.compile(r"!llvm\.dbg\.cu = !\{(!\d+)")


class DebugInfo:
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
    def directory(self) -> str:
        """Where the compiler ran. The files' names are given from there."""
        unit = _UNIT.search(self._text)
        return self._file(unit[1])[0] if unit else ""

    def places(self, code: str) -> list[Position]:
        """Where the instruction comes from, and then each call that it was inlined through."""
        attachment = ATTACHMENT.search(code)
        name, found = attachment[1] if attachment else "", {}
        while name not in found and (node := self._node(name)):
            directory, file = self._file(node.get("scope", ""))
            path = file if directory == self.directory else os.path.join(directory, file)
            line, column = (node.get(key, "") for key in ("line", "column"))
            found[name] = Position(path, *(int(n) if n.isdecimal() else 0 for n in (line, column)))
            name = node.get("inlinedAt", "")
        places = list(found.values())
        # Line 0 marks an instruction that the optimiser merged from several.
        return places if places and places[0].file and places[0].line else []
