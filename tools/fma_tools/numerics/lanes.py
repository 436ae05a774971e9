"""Turning one lane of an IR value into a scalar expression."""

import math
from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
from xdsl.dialects.builtin import (
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    ShapedType,
)
from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.ir import element_type, op_name
from fma_tools.numerics.evaluate import LANEWISE_OPS
from fma_tools.numerics.formats import FORMATS, Scalar
from fma_tools.numerics.graph import CONSTANT, INPUT, POISON, Graph, Node

Lane: TypeAlias = tuple[int, ...]
Element: TypeAlias = tuple[SSAValue, Lane]

_COPIES = ("fma.fence", "hlfir.no_reassoc", "fir.no_reassoc", "builtin.unrealized_conversion_cast")
_SPLATS = ("vector.broadcast", "vector.splat", "tensor.splat", "tt.splat")
_REARRANGEMENTS = (
    *("vector.shuffle", "vector.extract", "vector.insert", "vector.transpose"),
    *("vector.shape_cast", "vector.from_elements"),
)
_KNOWN_PROPERTIES = frozenset({"fastmath", "predicate", "overflowFlags", "isExact"})
_ALIASES = {"vector.fma": "math.fma"}
_PREDICATE_COUNTS = {"arith.cmpf": 16, "arith.cmpi": 10}


def scalar_type(value: SSAValue) -> Scalar | None:
    element = element_type(value.type)
    if isinstance(element, IntegerType):
        return element.bitwidth if 0 < element.bitwidth <= 64 else None
    return 64 if isinstance(element, IndexType) else FORMATS.get(element.name)


def shape_of(value: SSAValue) -> Lane:
    """A size that is not known counts as 1: only lanewise ops can work on it."""
    shape = value.type.get_shape() if isinstance(value.type, ShapedType) else ()
    return tuple(max(size, 1) for size in shape)


def _integers(op: Operation, name: str) -> list[int] | None:
    attribute = op.get_attr_or_prop(name)
    return list(map(int, attribute.get_values())) if isinstance(attribute, DenseArrayBase) else None


def _predicate(op: Operation) -> int | None:
    attribute = op.get_attr_or_prop("predicate")
    return attribute.value.data if isinstance(attribute, IntegerAttr) else None


def can_evaluate(op: Operation) -> bool:
    name = op_name(op)
    if len(op.results) != 1 or op.regions or not all(map(scalar_type, (*op.operands, *op.results))):
        return False
    if name == "arith.constant":
        value = op.get_attr_or_prop("value")
        is_empty = isinstance(value, DenseIntOrFPElementsAttr) and not len(value)
        return (
            isinstance(value, FloatAttr | IntegerAttr | DenseIntOrFPElementsAttr) and not is_empty
        )
    if name in _COPIES:
        return op.operand_types == op.result_types
    if name in ("vector.extract", "vector.insert"):
        position = _integers(op, "static_position")
        return position is not None and min(position, default=0) >= 0
    if name in _PREDICATE_COUNTS and _predicate(op) not in range(_PREDICATE_COUNTS[name]):
        return False
    if name in LANEWISE_OPS or name in _ALIASES:
        return op.properties.keys() <= _KNOWN_PROPERTIES and "roundingmode" not in op.attributes
    return name in _SPLATS or name in _REARRANGEMENTS


def _flat(lane: Lane, shape: Lane) -> int:
    return int(np.ravel_multi_index(lane, shape)) if shape else 0


def lane_at(index: int, shape: Lane) -> Lane:
    return tuple(map(int, np.unravel_index(index, shape)))


def _rearranged(op: Operation, lane: Lane) -> Element | None:
    """Where a lane of the result comes from, or None if it is poison."""
    name, source = op_name(op), op.operands[0]
    shape = shape_of(source)
    if name in _SPLATS:
        aligned = zip(lane[len(lane) - len(shape) :], shape, strict=True)
        return source, tuple(index % size for index, size in aligned)
    if name == "vector.shuffle":
        picked, first_size = (_integers(op, "mask") or [])[lane[0]], shape[0] if shape else 1
        if picked < 0:
            return None
        second, index = picked >= first_size, picked - first_size * (picked >= first_size)
        return op.operands[second], (index, *lane[1:]) if shape else ()
    if name == "vector.transpose":
        by_source_axis = sorted(zip(_integers(op, "permutation") or [], lane, strict=True))
        return source, tuple(index for _, index in by_source_axis)
    if name in ("vector.shape_cast", "vector.from_elements"):
        index = _flat(lane, shape_of(op.results[0]))
        is_cast = name == "vector.shape_cast"
        return (source, lane_at(index, shape)) if is_cast else (op.operands[index], ())
    position = tuple(_integers(op, "static_position") or ())
    if name == "vector.extract":
        return source, position + lane
    is_inserted = lane[: len(position)] == position
    return (source, lane[len(position) :]) if is_inserted else (op.operands[1], lane)


class Cycle(Exception):
    pass


class Lanes:
    """One side of a comparison. `inputs` names alike the values that both sides take as given."""

    def __init__(self, graph: Graph, inputs: Mapping[SSAValue, Hashable]) -> None:
        self._graph = graph
        self._inputs = inputs
        self._nodes: dict[Element, Node] = {}
        self._differing: set[SSAValue] = set()
        self._constants: dict[Operation, Any] = {}

    def lanes_differ(self, value: SSAValue) -> bool:
        """Whether one lane cannot stand for all, for a value that `node` has been asked for."""
        return value in self._differing

    def node(self, value: SSAValue, lane: Lane) -> Node:
        stack: list[tuple[Element, list[Element] | None]] = [((value, lane), None)]
        in_progress: set[Element] = set()
        while stack:
            element, sources = stack.pop()
            if sources is not None:
                self._nodes[element] = self._build(element, sources)
                if not self._differing.isdisjoint(source for source, _ in sources):
                    self._differing.add(element[0])
            elif element not in self._nodes:
                if element in in_progress:
                    raise Cycle
                in_progress.add(element)
                sources = self._sources(*element)
                stack += [(element, sources), *((source, None) for source in sources)]
        return self._nodes[value, lane]

    def _sources(self, value: SSAValue, lane: Lane) -> list[Element]:
        if value in self._inputs or not isinstance(value, OpResult):
            return []
        op = value.op
        if op_name(op) in (*_SPLATS, *_REARRANGEMENTS):
            if op_name(op) in _REARRANGEMENTS or shape_of(op.operands[0]):
                self._differing.add(value)
            source = _rearranged(op, lane)
            return [source] if source else []
        # A select's condition may be one flag for all lanes.
        return [(operand, lane if shape_of(operand) else ()) for operand in op.operands]

    def _build(self, element: Element, sources: list[Element]) -> Node:
        value, lane = element
        type_, graph = scalar_type(value), self._graph
        assert type_ is not None
        if value in self._inputs or not isinstance(value, OpResult):
            return graph.node(INPUT, type_, setting=(self._inputs[value], lane))
        op, name = value.op, op_name(value.op)
        operands = [self._nodes[source] for source in sources]
        if name == "arith.constant":
            number = self._constant(op, lane)
            setting = number if isinstance(type_, int) else float(number).hex()
            return graph.node(CONSTANT, type_, setting=setting, op=op)
        if name in LANEWISE_OPS or name in _ALIASES:
            return graph.node(_ALIASES.get(name, name), type_, operands, _predicate(op), op)
        return operands[0] if operands else graph.node(POISON, type_)

    def _constant(self, op: Operation, lane: Lane) -> Any:
        attribute = op.get_attr_or_prop("value")
        if isinstance(attribute, FloatAttr | IntegerAttr):
            return attribute.value.data
        assert isinstance(attribute, DenseIntOrFPElementsAttr)
        if op not in self._constants:
            self._constants[op] = attribute.get_values()
            data = attribute.data.data
            if data != data[: len(data) // len(attribute)] * len(attribute):
                self._differing.add(op.results[0])
        numbers, shape = self._constants[op], shape_of(op.results[0])
        return numbers[_flat(lane, shape) if len(numbers) == math.prod(shape) else 0]
