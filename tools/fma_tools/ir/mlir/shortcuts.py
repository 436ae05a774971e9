"""What the reader and the printer do for every op, without the layers that xDSL puts around it."""

from collections.abc import Sequence

from xdsl.dialects.builtin import UNKNOWN_LOC
from xdsl.ir import Attribute, Operation, OpResult, SSAValue, SSAValues, Use


def operands_of(op: Operation) -> tuple[SSAValue, ...]:
    """Return an op's operands, without the slow view that `op.operands` builds each time."""
    return op._operands


def simple_op(
    op_type: type[Operation],
    operands: Sequence[SSAValue],
    result_types: Sequence[Attribute],
    properties: dict[str, Attribute],
) -> Operation:
    """Create an op without regions, as `op_type.create` does, but add no defaults."""
    op = op_type.__new__(op_type)
    op._operands = SSAValues(operands)
    op._operand_uses = uses = tuple([Use(op, index) for index in range(len(operands))])
    for operand, use in zip(operands, uses, strict=True):
        operand.add_use(use)
    op.results = SSAValues([OpResult(each, op, n) for n, each in enumerate(result_types)])
    op.properties, op.attributes, op.location = properties, {}, UNKNOWN_LOC
    return op
