"""Signs and products however they are spelled. A guard need not mind the sign of a zero."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.vocabulary import Kind, computation_of, kind_of, meaning_of
from fma_passes.analysis.constants import integer_value, uniform_value
from fma_passes.analysis.products import Site, View, factors_of
from fma_passes.analysis.signs import Signs, negated_operand
from fma_passes.analysis.sums import MULTIPLY_ADDS
from fma_passes.analysis.value_flow import FlowNode, ValueFlow

NEVER_A_PRODUCT = (Kind.CONSTANT, Kind.ADD, Kind.MAX, Kind.MIN, Kind.SQRT)
"""Common kinds behind which `product_behind` finds nothing. Testing for them is faster."""
_MAX_STEPS = 16

ProductAtAdd: TypeAlias = tuple[tuple[SSAValue, ...], Site]
"""A product's factors, and the site where an add takes it."""


class SignedProduct(NamedTuple):
    """The factors behind a value, and whether a minus stands between."""

    op: Operation
    factors: tuple[SSAValue, ...]
    negated: bool

    def opposite_to(self, site: Site) -> ProductAtAdd:
        """This product, as the other operand of `site`'s add."""
        return self.at(site.add, 1 - site.side)

    def at(self, add: Operation, side: int) -> ProductAtAdd:
        return self.factors, Site(add, side, View(negated=self.negated))


def minus_operand(op: Operation) -> SSAValue | None:
    """The `x` of a negation, or of `0 - x`, as Triton writes one."""
    if kind_of(op) is Kind.SUB and uniform_value(op.operands[0]) == 0:
        return op.operands[1]
    return negated_operand(op)


def multiplied(op: Operation) -> tuple[SSAValue, ...]:
    """The factors of a multiply, of a square, or of the FMA that fusing `0 - a*b` leaves."""
    kind, function = computation_of(op)
    if function == "mulf" and kind is not Kind.REDUCE:
        return () if negated_operand(op) else factors_of(op)
    if function == "variadic_product" and len(op.operands) > 1:
        return tuple(op.operands)
    if function == "square":
        return op.operands[0], op.operands[0]
    if function in ("powf", "fpowi"):
        base, power = op.operands
        return (base, base) if 2 in (uniform_value(power), integer_value(power)) else ()
    return factors_of(op) if kind in MULTIPLY_ADDS and uniform_value(op.operands[2]) == 0 else ()


def divided(op: Operation) -> tuple[SSAValue, ...]:
    return tuple(op.operands) if kind_of(op) is Kind.DIV else ()


def multiplied_in_the_end(op: Operation) -> tuple[SSAValue, ...]:
    """Also the two sides of a quotient, where the compiler may multiply by a reciprocal."""
    return multiplied(op) or (divided(op) if meaning_of(op).table.divides_by_multiplying else ())


def product_behind(
    value: SSAValue,
    signs: Signs,
    flow: ValueFlow,
    factors_in: Callable[[Operation], tuple[SSAValue, ...]] = multiplied,
) -> SignedProduct | None:
    """The product that `value` is a copy of, even where none can fuse."""
    negated = False
    for _ in range(_MAX_STEPS):
        value, flips = signs.strip(value)
        op = value.op if type(value) is OpResult else None
        if op and (factors := factors_in(op)):
            return SignedProduct(op, factors, negated != flips)
        minus = minus_operand(op) if op else None
        if (source := minus or flow.original_of(value)) is None:
            break
        value, negated = source, negated ^ flips ^ (minus is not None)
    return None


def sign_sources(op: Operation) -> list[SSAValue]:
    """The operands that it only scales or negates."""
    scaled = divided(op) or multiplied(op)
    if scaled:
        return [] if scaled == (scaled[0], scaled[0]) else list(scaled)
    source = minus_operand(op)
    return [] if source is None else [source]


def sign_origins(node: FlowNode, flow: ValueFlow, also_through: Kind) -> list[FlowNode]:
    """The values whose sign, or whose being 0, `node` may take."""
    sources = flow.sources(node)
    if not isinstance(node, OpResult):
        return sources
    is_passed = computation_of(node.op).kind is also_through
    return [*sources, *(node.op.operands if is_passed else sign_sources(node.op))]
