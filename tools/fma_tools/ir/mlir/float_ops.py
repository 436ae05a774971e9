"""The rules of float ops. They hold whether xDSL models the op or it is read as opaque."""

from collections.abc import Sequence

from xdsl.dialects.arith import ConstantOp, FastMathFlagsAttr
from xdsl.dialects.builtin import AnyFloat, ShapedType, i1
from xdsl.ir import Attribute, Operation, TypedAttribute

from fma_dialect import FenceOp
from fma_dialect.ir import element_type, is_float
from fma_dialect.vocabulary import fault_in_description, kind_of
from fma_dialect.vocabulary.operand_counts import OPERAND_COUNTS
from fma_dialect.vocabulary.signatures import ON_ONE_FLOAT_TYPE
from fma_tools.ir.mlir.shortcuts import operands_of
from fma_tools.ir.mlir.verbatim import VerbatimAttr

CONSTANT = ConstantOp.name
ELEMENTWISE = {name: signature.operands for name, signature in ON_ONE_FLOAT_TYPE.items()}
"""This gives the operand count of each op with `fastmath` that works on one float type."""

_OPERAND_COUNTS = {
    **ELEMENTWISE,
    FenceOp.name: 1,
    CONSTANT: 0,
    "arith.cmpf": 2,
    "arith.extf": 1,
    "arith.truncf": 1,
}
_CONVERSIONS = ("arith.cmpf", "arith.extf", "arith.truncf")
CHECKED = frozenset(_OPERAND_COUNTS)


def _shape(type_: Attribute) -> tuple[int, ...] | None:
    return type_.get_shape() if isinstance(type_, ShapedType) else None


def _width(type_: Attribute) -> int:
    return type_.bitwidth if isinstance(type_, AnyFloat) else 0


def constant_type(value: Attribute | None) -> Attribute | None:
    if isinstance(value, VerbatimAttr):
        return value.type
    return value.get_type() if isinstance(value, TypedAttribute) else None


def _fault_in_counts(op: Operation, operands: int) -> str | None:
    if len(operands_of(op)) != operands or len(op.results) != 1 or op.regions:
        return f"takes {operands} operands, gives one result, and has no regions"
    return None


def _fault_in_types(operands: Sequence[Attribute], result: Attribute) -> str | None:
    if operands.count(operands[0]) != len(operands):
        return "needs operands of one type, not " + " and ".join(map(str, operands))
    return None if result in operands else f"must give {operands[0]}, not {result}"


def fault_by_kind(op: Operation) -> str | None:
    """Say how a float op of any dialect lacks the shape that its kind implies, if it does."""
    if (count := OPERAND_COUNTS.get(kind_of(op))) is None:
        return fault_in_description(op)
    return _fault_in_counts(op, count) or _fault_in_types(op.operand_types, op.results[0].type)


def fault_in(op: Operation, name: str) -> str | None:
    """What is wrong with an op in `CHECKED`, if anything."""
    types = [value.type for value in operands_of(op)]
    count = _OPERAND_COUNTS[name]
    if fault := _fault_in_counts(op, count):
        return fault
    (result,) = op.results
    if name == CONSTANT:
        matches = constant_type(op.get_attr_or_prop("value")) == result.type
        return None if matches else f"needs a value of its result's type, {result.type}"
    flags = op.properties.get("fastmath")
    if flags is not None and not isinstance(flags, FastMathFlagsAttr):
        return "needs an #arith.fastmath attribute as its fastmath property"
    if not is_float(operands_of(op)[0]):
        return f"needs floating-point operands, not {types[0]}"
    if name not in _CONVERSIONS:
        return _fault_in_types(types, result.type)
    if fault := _fault_in_types(types, types[0]):
        return fault
    source, target = element_type(types[0]), element_type(result.type)
    growth = _width(target) - _width(source) if _width(target) else 0
    fits = {"arith.cmpf": target == i1, "arith.extf": growth > 0, "arith.truncf": growth < 0}[name]
    if not fits or _shape(types[0]) != _shape(result.type):
        return f"cannot give {result.type} from {types[0]}"
    return None
