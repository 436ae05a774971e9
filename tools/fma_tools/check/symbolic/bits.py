"""Numbers as bits: taking them apart, putting them together, and reading them as another type.

Each undoes the others where it can, so that a float that is moved as bits stays the same node.
"""

from collections.abc import Sequence

from fma_tools.check.numerics.formats import FORMATS, Format, width_of
from fma_tools.check.numerics.graph import Graph, Node

_MAX_DEPTH = 8


def as_integer(graph: Graph, node: Node) -> Node:
    if not isinstance(node.type, Format):
        return node
    if node.kind == "bitcast" and not node.operands[0].is_float:
        return node.operands[0]
    if node.float is not None:
        return graph.constant(node.type.bits_of(node.float), node.type.bits)
    return graph.node("bitcast", node.type.bits, (node,))


def as_float(graph: Graph, node: Node, type_: Format, depth: int = _MAX_DEPTH) -> Node:
    node = extracted(graph, node, 0, type_.bits)
    if node.kind == "bitcast" and node.operands[0].type == type_:
        return node.operands[0]
    if node.kind == "select" and depth:
        first, second = (as_float(graph, each, type_, depth - 1) for each in node.operands[1:])
        return graph.select(node.operands[0], first, second)
    # A float constant does not keep a NaN's sign and payload.
    if node.integer is not None and (number := type_.number_of(node.integer)) == number:
        return graph.constant(number, type_)
    return graph.node("bitcast", type_, (node,))


def extracted(graph: Graph, node: Node, low: int, width: int, depth: int = _MAX_DEPTH) -> Node:
    """Returns `width` bits from bit `low` up, as an integer. Bits above the node's own are 0."""
    node = as_integer(graph, node)
    if depth and (simpler := _from_operands(graph, node, low, width, depth - 1)):
        return simpler
    own = width_of(node.type)
    if low >= own:
        return graph.constant(0, width)
    node = graph.node("shrui", own, (node, graph.constant(low, own))) if low else node
    return node if width == own else graph.node(_resizing(own, width), width, (node,))


def _resizing(old: int, new: int) -> str:
    return "trunci" if new < old else "extui"


def _from_operands(graph: Graph, node: Node, low: int, width: int, depth: int) -> Node | None:
    kind, operands = node.kind, node.operands
    if kind == "extui":
        return extracted(graph, operands[0], low, width, depth)
    if not operands or low + width > width_of(node.type):
        return None
    if kind == "trunci":
        return extracted(graph, operands[0], low, width, depth)
    if kind in ("shli", "shrui") and (shift := operands[1].integer) is not None and shift >= 0:
        start = low + (shift if kind == "shrui" else -shift)
        if start + width <= 0:
            return graph.constant(0, width)
        return extracted(graph, operands[0], start, width, depth) if start >= 0 else None
    if kind in ("andi", "ori", "select") and width < width_of(node.type):
        parts = [extracted(graph, each, low, width, depth) for each in operands[-2:]]
        return graph.node(kind, width, (*operands[:-2], *parts))
    return None


def source_of(part: Node) -> tuple[Node, int]:
    """Returns the node that these bits were taken from, and the position of their lowest bit."""
    node = part.operands[0] if part.kind == "trunci" else part
    if node.kind == "shrui" and (shift := node.operands[1].integer or 0) > 0:
        return node.operands[0], shift
    return node, 0


def concatenated(graph: Graph, parts: Sequence[Node]) -> Node:
    """Joins the parts into one integer, with the first part in its lowest bits."""
    parts = [as_integer(graph, part) for part in parts]
    width = sum(width_of(part.type) for part in parts)
    whole, low, starts = graph.constant(0, width), 0, set()
    for part in parts:
        wide = extracted(graph, part, 0, width, depth=0)
        wide = graph.node("shli", width, (wide, graph.constant(low, width))) if low else wide
        whole, (source, start) = graph.node("ori", width, (whole, wide)), source_of(part)
        starts.add((source, start - low))
        low += width_of(part.type)
    (source, start), *others = starts
    return whole if others else extracted(graph, source, start, width)


def floats_in(graph: Graph, node: Node) -> list[Node]:
    """Returns the halves of an integer that only carries floats, as for a small struct."""
    if node.type != 64 or node.kind not in ("ori", "select", "extui", "shli"):
        return []
    halves = [extracted(graph, node, low, 32) for low in (0, 32)]
    parts = [as_float(graph, h, FORMATS["f32"]) if _is_a_float(h) else h for h in halves]
    return parts if any(part.is_float for part in parts) else []


def _is_a_float(bits: Node, depth: int = _MAX_DEPTH) -> bool:
    if bits.kind == "select" and depth:
        return any(_is_a_float(each, depth - 1) for each in bits.operands[1:])
    return bits.kind == "bitcast"
