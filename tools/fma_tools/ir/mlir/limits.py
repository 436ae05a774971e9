"""How much IR one input may hold. Memory follows these counts, not the size of the file."""

import re
from itertools import islice

from fma_tools.ir.mlir.lexer import STRING_OR_COMMENT

MAX_OPS = 1_000_000
MAX_LIST_ITEMS = 5_000_000
TOO_MANY_OPS = f"the input has more than the limit of {MAX_OPS:,} ops"
TOO_MANY_ITEMS = (
    f"the input has more than the limit of {MAX_LIST_ITEMS:,} items, such as operands, blocks, "
    "aliases and dense elements; write large constants in hex"
)

_NAME = r"[a-z_]\w*+\.[\w.]++"
# This matches only what is surely an op. The parser counts the rest.
_OP = re.compile(
    rf'("{_NAME}"\()|{STRING_OR_COMMENT}|(=\s*+{_NAME}|\n[ \t]*+(?:{_NAME}|return)(?!\s*+[=,}}]))'
)
# List items, terms of affine maps, block labels and alias definitions.
_ITEM = re.compile(rf"{STRING_OR_COMMENT}|([,+^]|[#!][\w.$-]++\s*+=)")
_SHORTEST_OP = len("\nreturn")


def _offset_past(pattern: re.Pattern[str], text: str, limit: int) -> int | None:
    ends = (match.end() for match in pattern.finditer(text) if match.lastindex)
    return next(islice(ends, limit, None), None)


def first_excess(text: str) -> tuple[int, str] | None:
    """Return the offset at which the text passes a limit and the message, if it passes one.

    This takes one scan, where parsing would take minutes.
    """
    if len(text) > _SHORTEST_OP * MAX_OPS and (offset := _offset_past(_OP, text, MAX_OPS)):
        return offset, TOO_MANY_OPS
    at_most = sum(map(text.count, ",+^="))
    if at_most > MAX_LIST_ITEMS and (offset := _offset_past(_ITEM, text, MAX_LIST_ITEMS)):
        return offset, TOO_MANY_ITEMS
    return None
