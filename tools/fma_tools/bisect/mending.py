"""What the menders of C and Fortran share: edits to a file's bytes, and walks of its syntax tree.

A mend rounds each term of a statement's sums before it is added:

    return ax * by - ay * bx;   ->   return FMA_ROUNDED(ax * by) - FMA_ROUNDED(ay * bx);

It takes in the whole statement, since another compiler may fuse another of its sums. It rounds
plain variables and calls too, since a compiler fuses a product that reaches the sum through one.
"""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

NO_SUM = "no sum of floats is written there, so a macro or a complex product may hold it"
COMPLEX = "a complex product has sums of its own, which are not in the source"
UNPARSED = "the statement cannot be parsed without the preprocessor"


class Unmendable(Exception):
    """A site cannot be mended. The exception's text says why."""


class Edit(NamedTuple):
    """A replacement of the bytes from `start` to `end` by `text`."""

    start: int
    end: int
    text: bytes
    rank: int = 0
    """Of the edits at one offset, the one of lowest rank comes first."""


class Mend(NamedTuple):
    """The edits for one site."""

    edits: list[Edit]
    doubt: str = ""
    """This says why the edits may not be enough, if they may not."""


def wrapped(node: Node, before: bytes, after: bytes) -> list[Edit]:
    """Return the edits that put text before and after a node.

    The ranks make an outer pair enclose an inner one that starts or ends at the same byte.
    """
    start, end = node.byte_range
    return [Edit(start, start, before, -end), Edit(end, end, after, -start)]


def in_order(edits: Iterable[Edit]) -> list[Edit]:
    return sorted(set(edits), key=lambda edit: (edit.start, edit.end, edit.rank, edit.text))


def applied(data: bytes, edits: Iterable[Edit]) -> bytes:
    pieces, done = [], 0
    for edit in in_order(edits):
        pieces += [data[done : edit.start], edit.text]
        done = edit.end
    return b"".join([*pieces, data[done:]])


def line_starts(data: bytes) -> list[int]:
    """Return the offset at which each line starts, and then the length of the file."""
    return [0, *(match.end() for match in re.finditer(rb"\n(?=.)", data, re.S)), len(data)]


def newline_of(data: bytes) -> bytes:
    return b"\r\n" if data.partition(b"\n")[0].endswith(b"\r") else b"\n"


def parsed(grammar: object, data: bytes) -> Node:
    """Parse a file with a tree-sitter grammar, and return the root of its tree.

    The parser sees ASCII of the same length, so that offsets hold in any encoding.
    """
    data = data.removeprefix(codecs.BOM_UTF8).rjust(len(data))
    return Parser(Language(grammar)).parse(re.sub(rb"[\x80-\xff]", b"_", data) + b"\n").root_node


def walk(root: Node, enters: Callable[[Node], bool] = lambda _: True) -> Iterator[Node]:
    """Yield the root and the nodes under it, but no subtree that `enters` refuses."""
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack += filter(enters, reversed(node.named_children))


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def part(node: Node, field: str) -> Node:
    if (child := node.child_by_field_name(field)) is None:
        raise Unmendable(UNPARSED)
    return child


def operator_of(node: Node) -> str:
    return text_of(node.child_by_field_name("operator"))


def sides(node: Node) -> tuple[Node, Node]:
    return part(node, "left"), part(node, "right")


def bare(node: Node) -> Node:
    """The expression without the parentheses and signs around it."""
    while node.type == "parenthesized_expression" or (
        node.type == "unary_expression" and operator_of(node) in ("+", "-")
    ):
        node = [child for child in node.named_children if child.type != "comment"][-1]
    return node


def overlaps(node: Node, start: int, end: int) -> bool:
    return node.start_byte < end and start < node.end_byte
