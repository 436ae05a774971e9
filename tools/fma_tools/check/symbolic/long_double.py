"""Expressions that a constant in `long double` widens, as in `(int)(x * 0.1L)`.

A wide number is followed only within its expression. One in memory or in an argument is a guess.
"""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, StringAttr
from xdsl.ir import Operation

from fma_dialect.permission import ROUNDING_MODES
from fma_dialect.vocabulary import attribute_of, computation_of
from fma_tools.check.numerics.formats import FORMATS, WIDE_FORMATS, Format
from fma_tools.check.numerics.graph import GAP, Graph, Node
from fma_tools.check.symbolic.arithmetic import is_lanewise
from fma_tools.check.symbolic.machine import Machine
from fma_tools.check.symbolic.values import Unsupported, Value, expect, scalar_type

_DOUBLE = FORMATS["f64"]
_WIDENING = ("extf", "sitofp", "uitofp")
_ARITHMETIC = ("addf", "subf", "mulf", "divf", "negf", "absf")
_FUNCTIONS = (*_WIDENING, *_ARITHMETIC, "fmuladd", "truncf", "fptosi", "fptoui", "cmpf")
_LITERAL = re.compile(r"0xK([0-9A-Fa-f]{20})|0xL([0-9A-Fa-f]{16})([0-9A-Fa-f]{16})")
_BIAS, _LARGEST_EXPONENT = 16383, 900


def has_long_double(op: Operation) -> bool:
    """Whether the op is a constant, a conversion or plain arithmetic in a wide format."""
    if not any(each.type.name in WIDE_FORMATS for each in (*op.operands, *op.results)):
        return False
    if not op.operands:
        return computation_of(op).function == "constant" or "code" in op.properties
    is_plain = is_lanewise(op) and not ROUNDING_MODES & op.properties.keys()
    return is_plain and computation_of(op).function in _FUNCTIONS


def run_long_double(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    graph, function, (result,) = machine.graph, computation_of(op).function, op.result_types
    nodes = [expect(Node, each) for each in operands]
    if (type_ := WIDE_FORMATS.get(result.name) or scalar_type(result)) is None:
        raise Unsupported
    if not nodes:
        return [_constant(graph, _number(op), expect(Format, type_))]
    predicate = None
    if function == "fmuladd":  # No CPU that has these formats fuses them.
        function, nodes = "addf", [graph.node("mulf", type_, nodes[:2], None, op), nodes[2]]
    # Decisions are taken on a double that stands on the same side of their edge.
    elif function in ("fptosi", "fptoui"):
        nodes = [graph.node("truncf", _DOUBLE, nodes, "rz", op)]
    elif function == "cmpf":
        gap = graph.node(GAP, nodes[0].type, nodes, None, op)
        nodes = [graph.node("truncf", _DOUBLE, [gap], None, op), graph.constant(0, _DOUBLE)]
        predicate = expect(IntegerAttr, attribute_of(op, "predicate")).value.data
    return [graph.node(function, type_, nodes, predicate, op)]


def _number(op: Operation) -> Fraction:
    """Returns a constant's value, which must be finite and well within the range of a double."""
    value = op.get_attr_or_prop("value")
    if isinstance(value, FloatAttr) and abs(value.value.data) <= _DOUBLE.largest:
        return Fraction(value.value.data)
    if not (match := _LITERAL.fullmatch(expect(StringAttr, op.properties.get("code")).data)):
        raise Unsupported
    if match[1]:
        (head, digits), point = divmod(int(match[1], 16), 1 << 64), 63
    else:  # LLVM writes the lower half first, and this format leaves its leading 1 out.
        (head, digits), point = divmod(int(match[3] + match[2], 16), 1 << 112), 112
        digits += (head != 0) << point
    is_negative, exponent = divmod(head, 1 << 15)
    if (digits or is_negative) and abs(exponent - _BIAS) > _LARGEST_EXPONENT:
        raise Unsupported
    return (-digits if is_negative else digits) * Fraction(2) ** (exponent - _BIAS - point)


def _constant(graph: Graph, number: Fraction, type_: Format) -> Node:
    """Builds a wide constant as an exact sum of doubles, since a constant node holds no more."""
    parts = [float(number)]
    while number := number - Fraction(parts[-1]):
        parts.append(float(number))
    widened = (graph.node("extf", type_, [graph.constant(each, _DOUBLE)]) for each in parts[::-1])
    return reduce(lambda total, part: graph.node("addf", type_, [total, part]), widened)
