"""Looking at IR by name, so that an op read as opaque is treated like a registered one."""

from collections.abc import Iterator
from functools import cache
from typing import get_args

from xdsl.context import Context
from xdsl.dialects.builtin import (
    AnyFloat,
    IndexType,
    IntegerType,
    StringAttr,
    SymbolRefAttr,
    TensorType,
    UnrankedTensorType,
    UnregisteredOp,
    VectorType,
)
from xdsl.ir import Attribute, Block, Operation, SSAValue

_UNREGISTERED = UnregisteredOp.name
# By exact class, because `isinstance` goes through ABCMeta and is slow to say no.
_CONTAINERS = frozenset({VectorType, TensorType, UnrankedTensorType})
_FLOATS = frozenset(get_args(AnyFloat))
_INTEGERS = frozenset({IntegerType, IndexType})


def op_name(op: Operation) -> str:
    name = op.name
    if name == _UNREGISTERED and isinstance(op, UnregisteredOp):
        return op.op_name.data
    return name


@cache
def unregistered_class(name: str) -> type[Operation]:
    """Return a class for unregistered ops of this name.

    It serves where xDSL has no class for an op, or has one that would check too much.
    """
    return Context(allow_unregistered=True).get_op(name)


def element_type(type_: Attribute) -> Attribute:
    return type_.element_type if type(type_) in _CONTAINERS else type_  # type: ignore[attr-defined]


def is_float(value: SSAValue) -> bool:
    """Whether `value` is a float, or a vector or tensor of floats."""
    return type(element_type(value.type)) in _FLOATS


def is_float_data(value: SSAValue) -> bool:
    """Whether `value` is a float, or a vector, tensor or buffer of floats."""
    return type(getattr(value.type, "element_type", value.type)) in _FLOATS


def is_integer(value: SSAValue) -> bool:
    return type(element_type(value.type)) in _INTEGERS


def is_number(value: SSAValue) -> bool:
    return is_float(value) or is_integer(value)


def block_of(value: SSAValue) -> Block | None:
    owner = value.owner
    return owner if isinstance(owner, Block) else owner.parent


def symbol_name(op: Operation, attribute_name: str = "sym_name") -> str | None:
    """The symbol that the op defines, or that another of its attributes refers to."""
    return symbol_text(op.get_attr_or_prop(attribute_name))


def symbol_text(symbol: Attribute | None) -> str | None:
    if isinstance(symbol, SymbolRefAttr):
        return str(symbol.string_value())
    return symbol.data if isinstance(symbol, StringAttr) else None


def ops_in(block: Block) -> list[Operation]:
    """Return `list(block.ops)`, at half the cost."""
    ops, op = [], block.first_op
    while op is not None:
        ops.append(op)
        op = op.next_op
    return ops


def children(op: Operation) -> list[Operation]:
    return [child for region in op.regions for block in region.blocks for child in ops_in(block)]


def walk(root: Operation) -> Iterator[Operation]:
    """Yield `root` and all ops inside it, in program order.

    Unlike `Operation.walk`, this does not recurse.
    """
    stack = [root]
    while stack:
        op = stack.pop()
        yield op
        if op.regions:
            stack.extend(reversed(children(op)))
