"""Looking at IR by name, so that an op read as opaque is treated like a registered one."""

from collections.abc import Iterator, Sequence

from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    LocationAttr,
    TensorType,
    UnrankedTensorType,
    UnregisteredOp,
    VectorType,
    f32,
    f64,
)
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue, SSAValues, Use

ADD, SUB, MUL, DIV = "arith.addf", "arith.subf", "arith.mulf", "arith.divf"
NEG, ABS, CONSTANT = "arith.negf", "math.absf", "arith.constant"
FMA_OP, SQRT, RSQRT, POW = "math.fma", "math.sqrt", "math.rsqrt", "math.powf"
SHUFFLE, BROADCAST, FENCE = "vector.shuffle", "vector.broadcast", "fma.fence"

_UNREGISTERED = UnregisteredOp.name
_CONTAINERS = (VectorType, TensorType, UnrankedTensorType)


def op_name(op: Operation) -> str:
    name = op.name
    if name == _UNREGISTERED and isinstance(op, UnregisteredOp):
        return op.op_name.data
    return name


def operands_of(op: Operation) -> tuple[SSAValue, ...]:
    """For hot paths: `op.operands` builds a view each time, whose every method is Python."""
    return op._operands


def simple_op(
    op_type: type[Operation],
    operands: Sequence[SSAValue],
    result_type: Attribute,
    properties: dict[str, Attribute],
    location: LocationAttr = UNKNOWN_LOC,
) -> Operation:
    """`op_type.create` for one result and no regions, in half the time. It adds no defaults."""
    if op_type.name == _UNREGISTERED:
        return op_type.create(
            operands=operands, result_types=[result_type], properties=properties, location=location
        )
    op = op_type.__new__(op_type)
    op._operands = SSAValues(operands)
    op._operand_uses = uses = tuple([Use(op, index) for index in range(len(operands))])
    for operand, use in zip(operands, uses, strict=True):
        operand.add_use(use)
    op.results = SSAValues((OpResult(result_type, op, 0),))
    op.properties, op.attributes, op.location = properties, {}, location
    return op


def defined_by(value: SSAValue, *names: str) -> Operation | None:
    """The op that defines `value`, if it has one of these names."""
    if type(value) is OpResult:
        name = value.op.name
        if name in names or (name == _UNREGISTERED and op_name(value.op) in names):
            return value.op
    return None


def element_type(type_: Attribute) -> Attribute:
    # The test for a container goes through ABCMeta, and is slow to say no.
    if type_ is f32 or type_ is f64:
        return type_
    return type_.element_type if isinstance(type_, _CONTAINERS) else type_


def ops_in(block: Block) -> list[Operation]:
    """`list(block.ops)`, at a third of the cost."""
    ops, op = [], block.first_op
    while op is not None:
        ops.append(op)
        op = op._next_op
    return ops


def children(op: Operation) -> list[Operation]:
    return [child for region in op.regions for block in region.blocks for child in ops_in(block)]


def walk(root: Operation) -> Iterator[Operation]:
    """`root` and all inside it, in program order. Unlike `Operation.walk`, it does not recurse."""
    stack = [root]
    while stack:
        op = stack.pop()
        yield op
        if op.regions:
            stack.extend(reversed(children(op)))


def has_hidden_body(op: Operation) -> bool:
    """A named linalg op's body follows from its name, so a change to it would be lost."""
    name = op_name(op)
    return name.startswith("linalg.") and name not in (
        "linalg.generic",
        "linalg.map",
        "linalg.reduce",
    )


def is_function(op: Operation) -> bool:
    return op.get_attr_or_prop("function_type") is not None or op_name(op).endswith(".func")
