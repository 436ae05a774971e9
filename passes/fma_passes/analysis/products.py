"""Following a product to the adds that it reaches through exact ops."""

from collections.abc import Iterator, Sized
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from xdsl.dialects.builtin import DenseArrayBase, VectorType
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from fma_dialect import PRECISE
from fma_dialect.vocabulary import Kind, kind_of, meaning_of, picks_lanes, sums_lanes, visible_user
from fma_passes.analysis.signs import negated_operand

ADDS = (Kind.ADD, Kind.SUB)
_EXACT_ON_ONE_OPERAND = (Kind.NEG, Kind.ABS, Kind.BROADCAST, Kind.FENCE)
_POISON_LANE = -1


class Relayout(NamedTuple):
    """An op that only moves lanes, so that it can be made again on each factor."""

    op_type: type[Operation]
    result_type: Attribute
    mask: tuple[int, ...] | None = None
    """The lanes that a swizzle takes."""
    properties: tuple[tuple[str, Attribute], ...] = ()
    indices: tuple[SSAValue, ...] = ()
    is_free: bool = False
    """Whether the op changes only the type, and so costs no instruction."""


class View(NamedTuple):
    """What a chain of exact ops does to a product: abs, then negation, then relayouts."""

    absolute: bool = False
    negated: bool = False
    relayouts: tuple[Relayout, ...] = ()
    opt_out: Operation | None = None
    """A fence or a precise op in the chain."""


_PLAIN = View()


class Site(NamedTuple):
    """One operand of an add or subtract that is a view of a product.

    An `fmuladd` is its own multiply and add, with the product on the left. A sum of a vector's
    lanes is an add too, with the product on the right.
    """

    add: Operation
    side: int
    view: View

    @property
    def other(self) -> SSAValue:
        """The operand that is left as the FMA's addend."""
        return self.add.operands[0 if self.side else -1]

    @property
    def opposite(self) -> "Site":
        return Site(self.add, 1 - self.side, _PLAIN)

    @property
    def term(self) -> tuple[SSAValue, ...]:
        """The values whose product the add takes on this side."""
        operands = tuple(self.add.operands)
        return operands[-1:] if self.side else operands[:-1]

    @property
    def is_subtracted(self) -> bool:
        return self.side == 1 and kind_of(self.add) is Kind.SUB

    @property
    def negates_product(self) -> bool:
        return self.view.negated != self.is_subtracted

    @property
    def negates_other(self) -> bool:
        return self.side == 0 and kind_of(self.add) is Kind.SUB


@dataclass(eq=False, slots=True)
class Product:
    """A multiply, with all the places that its result reaches through exact ops."""

    mul: Operation
    sites: list[Site] = field(default_factory=list)
    chain: list[Operation] = field(default_factory=list)
    """The ops that die with the multiply: exact ops, each after its source, and debug ops."""
    other_users: list[Operation] = field(default_factory=list)

    def dies_with(self, sites: Sized) -> bool:
        """Whether fusing these sites of the product leaves the multiply without a use."""
        return not self.other_users and len(sites) == len(self.sites)


Offers: TypeAlias = dict[Product, list[Site]]
"""For each product, in program order, the sites that it may take."""


def factors_of(mul: Operation) -> tuple[SSAValue, SSAValue]:
    """Return the two factors of a multiply, an FMA or an `fmuladd`."""
    operands = mul.operands
    return operands[0], operands[1]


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
    """Return the operand of `op`, if `op` only changes its sign or layout, or copies it."""
    kind = kind_of(op)
    if kind in _EXACT_ON_ONE_OPERAND or (kind is Kind.REARRANGE and picks_lanes(op)):
        return op.operands[0]
    if kind is Kind.SHUFFLE:
        swizzle = swizzle_of(op)
        return swizzle[0] if swizzle else None
    if kind is Kind.MOVE and len(op.results) == 1 and op.operand_types == op.result_types:
        return op.operands[0]
    return negated_operand(op)


def _through(op: Operation, view: View) -> View:
    kind = kind_of(op)
    if kind is Kind.FENCE or PRECISE in op.attributes:
        view = view._replace(opt_out=op)
    if negated_operand(op) is not None:
        return view._replace(negated=not view.negated)
    if kind is Kind.ABS:
        return view._replace(absolute=True, negated=False)
    if kind not in (Kind.SHUFFLE, Kind.BROADCAST, Kind.REARRANGE):
        return view
    return view._replace(relayouts=_followed_by(view.relayouts, op))


def _followed_by(earlier: tuple[Relayout, ...], op: Operation) -> tuple[Relayout, ...]:
    """Append `op` to the relayouts. Two swizzles, broadcasts or shape casts in a row merge."""
    swizzle = swizzle_of(op) if kind_of(op) is Kind.SHUFFLE else None
    mask, indices = (swizzle[1], ()) if swizzle else (None, tuple(op.operands)[1:])
    if earlier and earlier[-1].op_type is type(op):
        if mask is not None and (inner := earlier[-1].mask) is not None:
            mask = tuple(lane if lane == _POISON_LANE else inner[lane] for lane in mask)
            earlier = earlier[:-1]
        elif not op.properties and not indices:
            earlier = earlier[:-1]
    is_free = meaning_of(op).function == "shape_cast"
    properties = tuple(op.properties.items())
    return *earlier, Relayout(type(op), op.result_types[0], mask, properties, indices, is_free)


def trace(mul: Operation) -> Product:
    """Follow a multiply's result through exact ops, and collect its sites and other users.

    Each exact op has one source, so those ops form a tree and the walk ends.
    """
    if kind_of(mul) is Kind.FMULADD:
        return Product(mul, [Site(mul, 0, _PLAIN)])
    product = Product(mul)
    pending: list[tuple[SSAValue, View]] = [(result, _PLAIN) for result in mul.results]
    while pending:
        value, view = pending.pop()
        for use in value.uses:
            user = use.operation
            if user.parent is not mul.parent:  # This test spares most uses a call.
                user = visible_user(user, mul)
            kind = kind_of(user)
            # As the left operand of a subtract, a product is never negated.
            if kind is Kind.ADD or (kind is Kind.SUB and use.index == 0):
                product.sites.append(Site(user, use.index, view))
            elif exact_source(user) is value and user is not mul:
                if use.index == 0 or user.operands[0] is not value:
                    product.chain.append(user)
                    pending.append((user.results[0], _through(user, view)))
            elif kind in ADDS or (use.index == 1 and sums_lanes(user)):
                product.sites.append(Site(user, use.index, view))
            else:
                (product.chain if kind is Kind.DEBUG else product.other_users).append(user)
    return product


class Match(NamedTuple):
    """A product, and the site at which one add takes it."""

    product: Product
    site: Site


class ProductMatcher:
    """Looks back from an add's operand for its multiply, through negations and other exact ops.

    It remembers what it finds, so that many users of one product or chain cost no more than one.
    """

    def __init__(self) -> None:
        self._nearest: dict[SSAValue, Operation | None] = {}
        self._matches: dict[Operation, dict[tuple[Operation, int], Match]] = {}

    def at(self, add: Operation, side: int) -> Iterator[Match]:
        """Yield the products that reach this operand of `add`.

        There can be several, because `x * -1` is a product and also a negation of `x`.
        """
        mul = add if kind_of(add) is Kind.FMULADD else self._multiply_behind(add.operands[side])
        seen = set()
        while mul is not None and mul not in seen:  # A graph region may hold a cycle.
            seen.add(mul)
            if mul not in self._matches:
                product = trace(mul)
                self._matches[mul] = {(s.add, s.side): Match(product, s) for s in product.sites}
            if match := self._matches[mul].get((add, side)):
                yield match
            mul = self._multiply_behind(negated_operand(mul))

    def _multiply_behind(self, value: SSAValue | None) -> Operation | None:
        path: list[SSAValue] = []
        while type(value) is OpResult and value not in self._nearest:
            if kind_of(value.op) is Kind.MUL:
                self._nearest[value] = value.op
            else:
                self._nearest[value] = None
                path.append(value)
                value = exact_source(value.op)
        mul = None if value is None else self._nearest.get(value)
        self._nearest.update(dict.fromkeys(path, mul))
        return mul
