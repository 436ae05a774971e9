"""Following a product to the adds that it reaches through exact ops."""

from collections.abc import Sized
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.dialects.builtin import DenseArrayBase, VectorType
from xdsl.ir import Attribute, Operation, SSAValue

from fma_dialect import PRECISE
from fma_dialect.ir import ABS, ADD, BROADCAST, FENCE, NEG, SHUFFLE, SUB, op_name, operands_of

MOVES = ("arith.bitcast", "builtin.unrealized_conversion_cast")
_POISON_LANE = -1


class Relayout(NamedTuple):
    """A broadcast, or a swizzle if it has a mask."""

    op_type: type[Operation]
    result_type: Attribute
    mask: tuple[int, ...] | None


class View(NamedTuple):
    """What a chain of exact ops does to a product: abs, then negation, then relayouts."""

    absolute: bool = False
    negated: bool = False
    relayouts: tuple[Relayout, ...] = ()
    opt_out: Operation | None = None
    """A fence or a precise op in the chain."""


class Site(NamedTuple):
    """One operand of an add or subtract that is a view of a product."""

    add: Operation
    side: int
    view: View

    @property
    def other(self) -> SSAValue:
        left, right = operands_of(self.add)
        return left if self.side else right

    @property
    def term(self) -> SSAValue:
        left, right = operands_of(self.add)
        return right if self.side else left

    @property
    def negates_product(self) -> bool:
        return self.view.negated != (self.side == 1 and op_name(self.add) == SUB)

    @property
    def negates_other(self) -> bool:
        return self.side == 0 and op_name(self.add) == SUB


@dataclass(eq=False, slots=True)
class Product:
    mul: Operation
    sites: list[Site] = field(default_factory=list)
    chain: list[Operation] = field(default_factory=list)
    """The exact ops on the way to the sites, each after the one that feeds it."""
    other_users: list[Operation] = field(default_factory=list)

    def dies_with(self, sites: Sized) -> bool:
        """Whether fusing these of its sites leaves the multiply without a use."""
        return not self.other_users and len(sites) == len(self.sites)


def swizzle_of(shuffle: Operation) -> tuple[SSAValue, tuple[int, ...]] | None:
    """The one vector that a shuffle reads and the lanes that it takes, if it reads only one."""
    first, second = shuffle.operands
    attribute = shuffle.get_attr_or_prop("mask")
    if not isinstance(attribute, DenseArrayBase) or not isinstance(first.type, VectorType):
        return None
    lanes = (first.type.get_shape() or (1,))[0]
    mask = tuple(map(int, attribute.get_values()))
    read = {first if lane < lanes else second for lane in mask if lane != _POISON_LANE}
    if len(read) != 1:
        return None
    return read.pop(), tuple(lane - lanes if lane >= lanes else lane for lane in mask)


def exact_source(op: Operation) -> SSAValue | None:
    """The value that `op` only re-signs, rearranges, moves or fences, if that is all it does."""
    name = op_name(op)
    if name in (NEG, ABS, BROADCAST, FENCE):
        return op.operands[0]
    if name == SHUFFLE:
        swizzle = swizzle_of(op)
        return swizzle[0] if swizzle else None
    if name in MOVES and len(op.results) == 1 and op.operand_types == op.result_types:
        return op.operands[0]
    return None


def _through(op: Operation, view: View) -> View:
    name = op_name(op)
    if name == FENCE or PRECISE in op.attributes:
        view = view._replace(opt_out=op)
    if name == NEG:
        return view._replace(negated=not view.negated)
    if name == ABS:
        return view._replace(absolute=True, negated=False)
    if name not in (SHUFFLE, BROADCAST):
        return view
    earlier = view.relayouts
    swizzle = swizzle_of(op) if name == SHUFFLE else None
    mask = swizzle[1] if swizzle else None
    if earlier and (inner := earlier[-1].mask) is not None and mask is not None:
        mask = tuple(lane if lane == _POISON_LANE else inner[lane] for lane in mask)
        earlier = earlier[:-1]
    elif earlier and earlier[-1].mask is None and mask is None:
        earlier = earlier[:-1]
    return view._replace(relayouts=(*earlier, Relayout(type(op), op.result_types[0], mask)))


def trace(mul: Operation) -> Product:
    """Each exact op has one source, so the chain is a tree and the walk ends."""
    product = Product(mul)
    pending: list[tuple[SSAValue, View]] = [(result, View()) for result in mul.results]
    while pending:
        value, view = pending.pop()
        for use in value.uses:
            user = use.operation
            if op_name(user) in (ADD, SUB):
                product.sites.append(Site(user, use.index, view))
            elif exact_source(user) is not value:
                product.other_users.append(user)
            elif use.index == 0 or user.operands[0] is not value:
                product.chain.append(user)
                pending.append((user.results[0], _through(user, view)))
    return product
