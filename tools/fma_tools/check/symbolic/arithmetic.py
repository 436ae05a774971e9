"""Ops that compute each element of their result from the same element of their operands."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, IntegerType
from xdsl.ir import Attribute, Operation

from fma_dialect.permission import ROUNDING_MODES
from fma_dialect.vocabulary import (
    Kind,
    attribute_of,
    computation_of,
    defined_by,
    description_of,
    kind_of,
    meaning_of,
)
from fma_tools.check.numerics.budget import spend_steps
from fma_tools.check.numerics.evaluate import OPERAND_COUNTS, fits_types
from fma_tools.check.numerics.formats import Format, Scalar, width_of
from fma_tools.check.numerics.graph import POISON, Node
from fma_tools.check.symbolic.bits import concatenated, extracted
from fma_tools.check.symbolic.machine import OPS_REMEMBERED, Machine
from fma_tools.check.symbolic.values import (
    Index,
    Lanes,
    Unsupported,
    Value,
    element,
    expect,
    flat,
    has_lanes,
    index_at,
    scalar_type,
    selected,
)

# Any other property, such as a rounding mode, might change the result.
_KNOWN_PROPERTIES = frozenset(
    {"predicate", "overflowFlags", "isExact", "isDisjoint", "nonNeg", "is_int_min_poison"}
    | {"comparison_direction", "compare_type", "result_accuracy"}
)
_PREDICATE_COUNTS = {"cmpf": 16, "cmpi": 10}
_TO_WHOLE = {"lround": "round", "lrint": "roundeven"}
_COMPOSED = {
    "fmuladd": 3,
    "lround": 1,
    "lrint": 1,
    "convert": 1,
    "clamp_middle": 3,
} | dict.fromkeys(("square", "logistic", "sign", "not", "negi", "is_nonzero"), 1)


@dataclass
class _Builder:
    """Builds a node from a function's name and its operands. A number stands for a constant."""

    machine: Machine
    type: Scalar
    op: Operation

    def __call__(
        self, function: str, *operands: Node | float, predicate: int | None = None
    ) -> Node:
        like = next(each.type for each in operands if isinstance(each, Node))
        nodes = [
            n
            if isinstance(n, Node)
            else self.machine.graph.constant(n, self.type if function == "select" else like)
            for n in operands
        ]
        return applied(
            self.machine,
            function,
            1 if predicate is not None else self.type,
            nodes,
            predicate,
            self.op,
        )


_GREATER, _LESS, _UNEQUAL = 2, 4, 13
_SPELLED_OUT: dict[str, Callable[..., Node]] = {
    "square": lambda do, x: do("mulf", x, x),
    "square_of_integer": lambda do, x: do("muli", x, x),
    "times_reciprocal": lambda do, x, y: do("mulf", x, do("divf", 1, y)),
    "logistic": lambda do, x: do("divf", 1, do("addf", 1, do("exp", do("negf", x)))),
    "clamp_middle": lambda do, low, x, high: do("minimumf", do("maximumf", x, low), high),
    "clamp_middle_of_integer": lambda do, low, x, high: do("minsi", do("maxsi", x, low), high),
    "sign": lambda do, x: do(
        "select",
        do("cmpf", x, 0, predicate=_GREATER),
        1,
        do("select", do("cmpf", x, 0, predicate=_LESS), -1, x),
    ),
    "sign_of_integer": lambda do, x: do("minsi", do("maxsi", x, -1), 1),
    "is_nonzero": lambda do, x: do("cmpf", x, 0, predicate=_UNEQUAL),
    "not": lambda do, x: do("xori", x, -1),
    "negi": lambda do, x: do("subi", 0, x),
}


def is_lanewise(op: Operation) -> bool:
    kind, function = computation_of(op)
    count = OPERAND_COUNTS.get(function) or _COMPOSED.get(function)
    if kind is Kind.REDUCE or count != len(op.operands) or len(op.results) != 1 or op.regions:
        return False
    if description_of(op):
        return not meaning_of(op).floats.has_settings(op)
    unknown = op.properties.keys() - _KNOWN_PROPERTIES - {*meaning_of(op).floats.marks}
    is_call = meaning_of(op).kind is Kind.CALL
    return is_call or not (unknown or ROUNDING_MODES & op.attributes.keys())


@lru_cache(maxsize=OPS_REMEMBERED)
def _meaning(op: Operation) -> tuple[str, Scalar | None, int | None]:
    """Returns the op's function, the type of its result, and its predicate."""
    function, type_ = computation_of(op).function, scalar_type(op.result_types[0])
    predicate = None
    if function in _PREDICATE_COUNTS:
        predicate = expect(IntegerAttr, attribute_of(op, "predicate")).value.data
        if predicate not in range(_PREDICATE_COUNTS[function]):
            raise Unsupported
    sources = [scalar_type(each) for each in op.operand_types]
    if type_ is None and function == "convert" and not sources[0]:
        return function, None, None
    if type_ is None or not fits_types(function, sources[0] or 64, type_):
        raise Unsupported
    if not all(sources) and function != "cmpi":
        raise Unsupported
    if not isinstance(type_, Format) and function in ("square", "sign", "clamp_middle"):
        function += "_of_integer"
    is_by_scalar = function == "divf" and defined_by(op.operands[1], Kind.SPLAT, Kind.CONSTANT)
    if is_by_scalar and meaning_of(op).table.divides_by_multiplying:
        function = "times_reciprocal"
    return function, type_, predicate


def lanewise(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    function, type_, predicate = _meaning(op)
    if type_ is None:  # One kind of reference becomes another.
        return operands
    if function == "cmpi" and not isinstance(operands[0], Node | Lanes):
        if isinstance(op.operand_types[0], IntegerType):  # It is too wide to evaluate.
            raise Unsupported
        operands = [machine.world.address(each) for each in operands]

    def compute(nodes: list[Node]) -> Node:
        if function in _SPELLED_OUT:
            return _SPELLED_OUT[function](_Builder(machine, type_, op), *nodes)
        return applied(machine, function, type_, nodes, predicate, op)

    return [each_lane(machine, operands, compute)]


def variadic(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    """Evaluates a sum or a product of many operands from left to right, as xDSL lowers it."""
    if not operands or (type_ := scalar_type(op.result_types[0])) is None:
        raise Unsupported
    function = "add" if computation_of(op).function == "variadic_sum" else "mul"
    function += "f" if isinstance(type_, Format) else "i"

    def step(total: Node, node: Node) -> Node:
        return applied(machine, function, type_, [total, node], None, op)

    return [each_lane(machine, operands, lambda nodes: reduce(step, nodes))]


def each_lane(
    machine: Machine, operands: Sequence[Value], compute: Callable[[list[Node]], Node]
) -> Value:
    shaped = [each for each in operands if not isinstance(each, Node)]
    if not shaped:
        return compute([expect(Node, each) for each in operands])
    lanes = [expect(Lanes, each) for each in shaped]

    def at(index: Index) -> Node:
        spend_steps()
        return compute([element(each, index) for each in operands])

    return Lanes(
        max((each.shape for each in lanes), key=len), at, all(each.is_uniform for each in lanes)
    )


def applied(
    machine: Machine,
    function: str,
    type_: Scalar,
    nodes: list[Node],
    predicate: int | None,
    op: Operation,
) -> Node:
    graph = machine.graph
    if function == "fmuladd":
        return machine.fuser.multiply_add(nodes, op)
    if function in ("addf", "subf", "mulf"):
        return machine.fuser.binary(function, nodes[0], nodes[1], op)
    if function == "copysign":
        # The sign is a decision, at which the result jumps.
        size = graph.node("absf", type_, nodes[:1], None, op)
        negated = graph.node("negf", type_, (size,), None, op)
        return graph.select(graph.node("signbit", 1, nodes[1:], None, op), negated, size)
    if function in _TO_WHOLE:
        nodes = [graph.node(_TO_WHOLE[function], nodes[0].type, nodes, None, op)]
        function = "fptosi"
    elif function == "convert":
        if nodes[0].type == type_:
            return nodes[0]
        function = _conversion(nodes[0].type, type_)
    return graph.node(function, type_, nodes, predicate, op)


def _conversion(source: Scalar, result: Scalar) -> str:
    if isinstance(source, Format):
        return "extf" if isinstance(result, Format) else "fptosi"
    if isinstance(result, Format):
        return "sitofp"
    return "extui" if source == 1 else "extsi"


def constant(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    (result,) = op.results
    attribute, type_, graph = op.get_attr_or_prop("value"), scalar_type(result.type), machine.graph
    if type_ is None:
        raise Unsupported
    shape = machine.world.shape(result.type)
    if isinstance(attribute, FloatAttr | IntegerAttr):
        return [_splat(graph.constant(attribute.value.data, type_), op, shape)]
    if (array := machine.program.array(attribute, type_)) is None:
        raise Unsupported
    if array.tobytes() == array[:1].tobytes() * len(array):
        return [_splat(graph.constant(array[0], type_), op, shape)]
    machine.arrays[id(array)] = shape, array
    return [Lanes(shape, lambda at: graph.constant(array[flat(at, shape) % len(array)], type_))]


def _splat(node: Node, op: Operation, shape: Index) -> Value:
    return Lanes(shape, lambda _: node, True) if has_lanes(op.result_types[0]) else node


def zero_or_poison(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    graph, (type_,) = machine.graph, op.result_types
    if (scalar := scalar_type(type_)) is None:
        return [machine.world.null()]
    is_zero = computation_of(op).function == "zero"
    node = graph.constant(0, scalar) if is_zero else graph.node(POISON, scalar)
    return [_splat(node, op, machine.world.shape(type_))]


def select(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    condition, first, second = operands
    if isinstance(condition, Node):
        return [selected(machine.graph, condition, first, second)]
    return [each_lane(machine, operands, lambda nodes: machine.graph.select(*nodes))]


def move(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    """Evaluates a copy, a fence or a bitcast."""
    if len(operands) != 1 or len(op.results) != 1:
        raise Unsupported
    (source,), (result,) = op.operand_types, op.result_types
    old, new = scalar_type(source), scalar_type(result)
    if kind_of(op) is Kind.FENCE and machine.program.fusion:
        return [each_lane(machine, operands, lambda nodes: machine.fuser.fence(nodes[0]))]
    if source == result or (old is None and new is None):
        return operands
    world = machine.world
    same_lanes = has_lanes(source) == has_lanes(result) and world.shape(source) == world.shape(
        result
    )
    if old is None or new is None:
        raise Unsupported
    if not same_lanes or width_of(old) != width_of(new):
        return [_regrouped(machine, operands[0], source, result)]
    if old == new:
        return operands
    return [each_lane(machine, operands, lambda nodes: world.reinterpreted(nodes[0], new))]


def _regrouped(machine: Machine, value: Value, source: Attribute, result: Attribute) -> Value:
    """Returns the same bits in lanes of another width, as if they were stored and loaded."""
    world, (old_shape, shape) = machine.world, map(machine.world.shape, (source, result))
    old, new = (scalar_type(each) or 0 for each in (source, result))
    old_width, width = width_of(old), width_of(new)
    if math.prod(old_shape) * old_width != math.prod(shape) * width:
        raise Unsupported
    order = -1 if world.layout.is_big_endian else 1

    def at(index: Index) -> Node:
        start, parts = flat(index, shape) * width, []
        for lane in range(start // old_width, (start + width - 1) // old_width + 1):
            spend_steps()
            first, last = max(start - lane * old_width, 0), start + width - lane * old_width
            last = min(last, old_width)
            node = element(value, index_at(lane, old_shape))
            low = first if order == 1 else old_width - last
            parts.append(extracted(world.graph, node, low, last - first))
        return world.reinterpreted(concatenated(world.graph, parts[::order]), new)

    return Lanes(shape, at) if has_lanes(result) else at(())


def to_integer(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    if scalar_type(op.result_types[0]) != 64 or has_lanes(op.result_types[0]):
        raise Unsupported
    return [machine.world.address(operands[0])]


def to_pointer(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    return [machine.world.as_type(expect(Node, operands[0]), None)]
