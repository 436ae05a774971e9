"""The places that an op itself comes from, as against the calls that it was inlined through."""

import re

from xdsl.dialects.builtin import LocationAttr

from fma_tools.mlir.layout import Layout
from fma_tools.mlir.lexer import STRING, SUFFIX_ID
from fma_tools.mlir.locations import parts_of, position_of
from fma_tools.text.source import Position

_TOKEN = re.compile(rf"({STRING})(\s*:\s*\d+(?:\s*:\s*\d+)?)?|#{SUFFIX_ID}|\bat\b|[()]")


def own_places(location: LocationAttr, layout: Layout) -> list[Position]:
    """There are several in a fused location, as when two ops were merged into one."""
    pending = _tokens(" ".join(layout.spelling(part) or "" for part in parts_of(location)))
    places: list[Position | None] = []
    seen: set[str] = set()
    while pending:
        token = pending.pop()
        if token[2]:
            places.append(position_of(token[1][1:-1] + "".join(token[2].split())))
        elif token[0] == "at":
            _skip_caller(pending)
        elif token[0] not in seen and layout.aliases.get(token[0], "").startswith("loc"):
            seen.add(token[0])
            pending += _tokens(layout.aliases[token[0]])
    return list(filter(None, places))


def _tokens(text: str) -> list[re.Match[str]]:
    """As a stack, with the first on top."""
    return list(_TOKEN.finditer(text))[::-1]


def _skip_caller(pending: list[re.Match[str]]) -> None:
    depth = 1
    while pending and depth:
        depth += {"(": 1, ")": -1}.get(pending.pop()[0], 0)
