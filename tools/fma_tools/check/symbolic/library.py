"""`ldexp`, `frexp`, `modf` and the integer `abs`, as calls or as LLVM's intrinsics."""

import re
from collections.abc import Callable, Sequence

from xdsl.ir import Operation

from fma_dialect.ir import op_name, symbol_name
from fma_dialect.vocabulary import Kind, kind_of
from fma_dialect.vocabulary.llvm import intrinsic_name
from fma_tools.check.numerics.formats import Format
from fma_tools.check.numerics.graph import EXPONENT, Graph, Node
from fma_tools.check.symbolic.arithmetic import each_lane
from fma_tools.check.symbolic.calls import call
from fma_tools.check.symbolic.machine import Machine
from fma_tools.check.symbolic.program import is_used
from fma_tools.check.symbolic.values import Aggregate, Unsupported, Value, expect, scalar_type

_NAMES = re.compile(r"(?:__nv_|llvm\.)?(?:(ldexp|scalbl?n|frexp|modf)f?|(?:l|ll)?(abs))(?:\..*)?")
_WIDTH_OF_INT = 32


def library_function(op: Operation) -> str | None:
    if kind_of(op) is Kind.CALL:
        name = symbol_name(op, "callee") or ""
    else:
        is_intrinsic = op_name(op).startswith(("llvm.intr.", "llvm.call_intrinsic"))
        name = intrinsic_name(op) if is_intrinsic else ""
    match = _NAMES.fullmatch(name) if op.operands and len(op.results) == 1 else None
    return match and (match[1] or match[2])


def _frexp(graph: Graph, x: Node, op: Operation) -> tuple[Node, Node]:
    exponent = graph.node("fptosi", _WIDTH_OF_INT, [graph.node(EXPONENT, x.type, [x], None, op)])
    negated = graph.node("subi", _WIDTH_OF_INT, [graph.constant(0, _WIDTH_OF_INT), exponent])
    return graph.node("ldexp", x.type, [x, negated], None, op), exponent


def _modf(graph: Graph, x: Node, op: Operation) -> tuple[Node, Node]:
    whole = graph.node("trunc", x.type, [x], None, op)
    rest = graph.node("subf", x.type, [x, whole], None, op)
    rest = graph.select(graph.node("isinf", 1, [x], None, op), graph.constant(0, x.type), rest)
    return graph.node("copysign", x.type, [rest, x], None, op), whole


_SPLITTERS: dict[str, Callable[[Graph, Node, Operation], tuple[Node, Node]]] = {
    "frexp": _frexp,
    "modf": _modf,
}


def run_library_function(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    if machine.program.callee(op):  # The module has a function of its own under that name.
        return call(machine, op, operands)
    function, graph = library_function(op) or "", machine.graph
    first, *others = map(scalar_type, op.operand_types)
    result = scalar_type(op.result_types[0])
    if function == "abs" and isinstance(first, int) and result == first:
        return [each_lane(machine, operands[:1], lambda n: graph.node("absi", first, n, None, op))]
    if function == "abs" or not isinstance(first, Format):
        raise Unsupported
    if function not in _SPLITTERS:
        if result != first or len(others) != 1 or not isinstance(others[0], int):
            raise Unsupported
        return [each_lane(machine, operands, lambda n: graph.node("ldexp", first, n, None, op))]
    fraction, other = _SPLITTERS[function](graph, expect(Node, operands[0]), op)
    if not others and result is None:
        return [Aggregate({(0,): fraction, (1,): other}, machine.world.null())]
    if others != [None] or (result != first and is_used(op)):
        raise Unsupported
    machine.memory.store(operands[1], other)
    return [fraction]
