"""Where in the program's source a location says that an op comes from."""

import os
import re
from collections.abc import Iterator

from xdsl.dialects.builtin import LocationAttr
from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import StringLiteral

from fma_tools.ir.mlir.layout import Layout
from fma_tools.ir.mlir.lexer import STRING, SUFFIX_ID
from fma_tools.ir.mlir.locations import parts_of
from fma_tools.text.source import Position

_TOKEN = re.compile(
    rf"({STRING})(?:\s*:\s*(\d{{1,9}})\b(?:\s*:\s*(\d{{1,9}})\b)?)?|#{SUFFIX_ID}|\bat\b|[()]"
)


def origin(location: LocationAttr, layout: Layout) -> str | None:
    """The first `file:line:col` in a location, or else its first name."""
    name = None
    for token in _strings(location, layout, with_callers=True):
        if token[2]:
            return ":".join(filter(None, (token[1][1:-1], token[2], token[3])))
        name = name or token[1][1:-1]
    return name


def own_places(location: LocationAttr, layout: Layout) -> list[Position]:
    """Return a location's places, without the calls that its op was inlined through.

    An op that was merged from several has several.
    """
    return [
        Position(_unquoted(token[1]), int(token[2]), int(token[3] or 0))
        for token in _strings(location, layout, with_callers=False)
        if int(token[2] or 0)
    ]


def names_in(location: LocationAttr, layout: Layout) -> list[str]:
    """Return the names in a location, the innermost first."""
    return [
        token[1][1:-1] for token in _strings(location, layout, with_callers=True) if not token[2]
    ]


def _unquoted(string: str) -> str:
    return os.fsdecode(StringLiteral(0, len(string), Input(string, "")).bytes_contents)


def _strings(
    location: LocationAttr, layout: Layout, *, with_callers: bool
) -> Iterator[re.Match[str]]:
    """Each file or name with its line and column, in the order written, through aliases."""
    pending = _tokens(" ".join(layout.spelling(part) or "" for part in parts_of(location)))
    seen: set[str] = set()
    while pending:
        token = pending.pop()
        if token[1]:
            yield token
        elif token[0] == "at" and not with_callers:
            _skip_caller(pending)
        elif token[0] not in seen and layout.aliases.get(token[0], "").startswith("loc"):
            seen.add(token[0])
            pending += _tokens(layout.aliases[token[0]])


def _tokens(text: str) -> list[re.Match[str]]:
    """Return a location's tokens as a stack, with the first on top."""
    return list(_TOKEN.finditer(text))[::-1]


def _skip_caller(pending: list[re.Match[str]]) -> None:
    depth = 1
    while pending and depth:
        depth += {"(": 1, ")": -1}.get(pending.pop()[0], 0)
