"""Putting a file's comments back into the text that is to replace the file.

No parser of MLIR keeps comments. So the new text is read again, which tells on which line each op
now stands, and each comment goes back to the op that it stood before or beside.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from fma_dialect.ir import walk
from fma_tools.ir.mlir.document import MlirDocument
from fma_tools.ir.mlir.lexer import STRING_OR_COMMENT
from fma_tools.ir.mlir.reader import Reader
from fma_tools.text.source import Source

_STRING_OR_COMMENT = re.compile(STRING_OR_COMMENT)


class _Line(NamedTuple):
    """The two parts of a line, without the space around them. Either may be empty."""

    code: str
    comment: str


def with_comments(text: str, document: MlirDocument, original: Source, reader: Reader) -> str:
    """Return `text` with the original's comments.

    `text` is `document` as printed, and `original` is what that document was read from.
    """
    old, new = _lines(original.text), _lines(text)
    # A `//` inside a dialect's attribute starts no comment, so it is still there.
    kept = Counter(line.comment for line in new if line.comment)
    for index, (code, comment) in enumerate(old):
        if kept[comment]:
            kept[comment] -= 1
            old[index] = _Line(code, "")
    if not any(line.comment for line in old):
        return text
    printed = replace(reader, find_positions=True).parse(Source(original.name, text))
    places = _places(document, printed, original.first_line)
    _add_unchanged_lines(places, old, new)
    return _merged(text.split("\n"), old, places)


def _lines(text: str) -> list[_Line]:
    def split(line: str) -> _Line:
        starts = (m.start() for m in _STRING_OR_COMMENT.finditer(line) if m[0].startswith("//"))
        start = next(starts, len(line))
        return _Line(line[:start].strip(), line[start:].rstrip())

    return list(map(split, text.split("\n")))


def _places(document: MlirDocument, printed: MlirDocument, first_line: int) -> dict[int, list[int]]:
    """For each old line that starts an op, the new lines of the ops that stand for it, from 0."""
    places: dict[int, list[int]] = defaultdict(list)
    for op, same in zip(walk(document.module), walk(printed.module), strict=False):
        if document.has_position(op) and printed.has_position(same):
            places[document.position(op).line - first_line].append(printed.position(same).line - 1)
    return dict(places)


def _add_unchanged_lines(places: dict[int, list[int]], old: list[_Line], new: list[_Line]) -> None:
    """Add to `places` the lines that start no op, such as aliases, labels and closing braces."""
    in_old, in_new = (Counter(line.code for line in lines) for lines in (old, new))
    unique = {line.code: at for at, line in enumerate(new) if in_new[line.code] == 1}
    following = len(new)
    for index, (code, _) in enumerate(old):
        if code and index not in places:
            if following < len(new) and new[following].code == code:
                places[index] = [following]
            elif in_old[code] == 1 and code in unique:
                places[index] = [unique[code]]
        if index in places:
            following = max(places[index]) + 1


def _merged(lines: list[str], old: Iterable[_Line], places: dict[int, list[int]]) -> str:
    before: dict[int, list[str]] = defaultdict(list)
    pending: list[str] = []
    is_heading = True
    for index, (code, comment) in enumerate(old):
        if code and index in places:
            before[min(places[index])] += pending
            pending = []
            lines[max(places[index])] += f" {comment}" if comment else ""
        elif comment or not code:
            # The comment of an op that is gone stays, on a line of its own.
            pending.append(comment)
        is_heading = is_heading and not code
        # A licence or a list of RUN lines stays on top, even if a module now holds the rest.
        if is_heading and not comment:
            before[0] += pending
            pending = []
    before[len(lines) - 1] += pending[:-1] if pending[-1:] == [""] else pending
    merged: list[str] = []
    for at, line in enumerate(lines):
        indent = line[: len(line) - len(line.lstrip())] + "  " * line.lstrip().startswith("}")
        for comment in before.get(at, ()):
            if comment or merged[-1:] != [""]:
                merged.append(indent + comment if comment else "")
        merged.append(line)
    return "\n".join(merged)
