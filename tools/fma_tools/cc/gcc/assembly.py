"""The float instructions in GCC's assembly, each with its place in the source."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fma_tools.cc.gcc.jobs import unescaped
from fma_tools.keep.finding import SourceFinder
from fma_tools.keep.lists import NOWHERE, Place

_STRING = r'"((?>[^"\\\n]|\\.)*+)"'
_LINE = re.compile(
    rf"^(?:#APP$(?s:.*?)(?:^#NO_APP$|\Z)"  # Inline assembly is the source's own business.
    rf"|\t\.file (\d++)(?: {_STRING})? {_STRING}"
    r"|\t\.loc (\d++) (\d++) (\d++)"
    r"|\t([vf]\w++)\t((?>[^\n\t/]|/(?!/))*+))",
    re.MULTILINE,
)


class MachineInstruction(NamedTuple):
    """One line of assembly."""

    mnemonic: str
    operands: str
    place: Place
    start: int
    end: int


class Assembly:
    """The assembly that GCC wrote for one source file."""

    def __init__(
        self, text: str, prefix_maps: Sequence[tuple[str, str]], *, has_columns: bool
    ) -> None:
        self.text = text
        self._finder, self._has_columns = SourceFinder((os.getcwd(),), prefix_maps), has_columns
        self.files: dict[str, str] = {}
        """This maps the number of each `.file` directive to the file's path."""
        self.instructions = list(self._read())
        """These are the instructions that may work on floats."""

    def _read(self) -> Iterator[MachineInstruction]:
        place = NOWHERE
        for match in _LINE.finditer(self.text):
            number, _, name, file, line, column, mnemonic, operands = match.groups()
            if mnemonic:
                yield MachineInstruction(mnemonic, operands.strip(), place, *match.span())
            elif file:
                place = Place(self.files[file], int(line), int(column) * self._has_columns)
                place = place if place.line else NOWHERE
            elif number:
                self.files[number] = self._finder.path(unescaped(name))

    def with_replaced(
        self, replacements: Sequence[tuple[MachineInstruction, Sequence[str]]]
    ) -> str:
        parts: list[str] = []
        position = 0
        for instruction, lines in replacements:
            parts += self.text[position : instruction.start], "\t" + "\n\t".join(lines)
            position = instruction.end
        return "".join(parts) + self.text[position:]
