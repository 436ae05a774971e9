"""Following a line by its text, when the lines around it change."""

import os
import re
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from fma_tools.keep.statements import SourceStatement, statements_by_line
from fma_tools.text.encoding import decode, encode
from fma_tools.text.source import InputError


class Anchor(NamedTuple):
    """A line's text, and which of the file's lines with that text it is."""

    text: str
    copy: int = 1
    copies: int = 1


class SourceFile:
    """A source file, whose lines can be looked up by number and by text."""

    def __init__(self, path: str) -> None:
        # The import takes 14 ms, and most calls of `fma-cc` in a hunt read no source.
        from fma_tools.text.files import read_bytes

        self._path, self._text = path, decode(path, read_bytes(path)).text
        self._lines = self._text.split("\n")

    def line(self, number: int) -> str:
        """Return the text of a line, which is empty if the file has no such line."""
        return self._lines[number - 1] if 0 < number <= len(self._lines) else ""

    @cached_property
    def _numbers(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for number, line in enumerate(self._lines, 1):
            found.setdefault(_squeezed(line), []).append(number)
        return found

    def numbers_of(self, text: str) -> list[int]:
        return self._numbers.get(_squeezed(text), [])

    @cached_property
    def _statements(self) -> dict[int, SourceStatement]:
        return statements_by_line(self._path, self._text)

    def statement(self, number: int) -> SourceStatement:
        """The statement that the line is part of. A line without code stands for itself."""
        return self._statements.get(number) or SourceStatement(range(number, number + 1), False)


def source_file(path: str) -> SourceFile | None:
    """Return a source file, or None if it cannot be read. It is cached until it changes."""
    with suppress(InputError, OSError):
        if os.path.isfile(path):
            return _source_file(path, os.stat(path).st_mtime_ns, os.path.getsize(path))
    return None


@lru_cache(maxsize=64)
def _source_file(path: str, *_stamp: int) -> SourceFile:
    return SourceFile(path)


def _squeezed(text: str) -> str:
    """Return the text without its white space, so that a formatter loses no entry."""
    return "".join(text.split())


def anchor_of(path: str, line: int) -> Anchor | None:
    file = source_file(path)
    if file is None or not (text := file.line(line)).strip():
        return None
    numbers = file.numbers_of(text)
    return Anchor(text, numbers.index(line) + 1, len(numbers))


def candidates(anchor: Anchor, column: int, file: SourceFile) -> list[tuple[int, int]]:
    """The line and column in each line with the anchor's text.

    Equal lines may have changed places, so the number of the copy is not to be trusted.
    """
    numbers = file.numbers_of(anchor.text)
    return [(number, _column(column, anchor.text, file.line(number))) for number in numbers]


def _column(column: int, old: str, new: str) -> int:
    """Return the column of the same character in `new`, which differs from `old` only in spaces."""
    if not column or old == new:
        return column
    before = len(b"".join(encode(old)[: column - 1].split()))
    columns = [match.end() for match in re.finditer(rb"\S", encode(new))]
    return columns[before] if before < len(columns) else 0
