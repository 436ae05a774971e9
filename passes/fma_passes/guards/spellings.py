"""Signs and products however they are spelled. A guard need not mind the sign of a zero."""

from typing import NamedTuple, TypeAlias

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import is_float
from fma_dialect.vocabulary import (
    Kind,
    attribute_of,
    combiner_of,
    computation_of,
    kind_of,
    meaning_of,
)
from fma_passes.analysis.constants import integer_value, uniform_value
from fma_passes.analysis.products import Site, View, factors_of
from fma_passes.analysis.signs import negated_operand
from fma_passes.analysis.sums import MULTIPLY_ADDS

NEVER_A_PRODUCT = (Kind.CONSTANT, Kind.ADD, Kind.MAX, Kind.MIN, Kind.SQRT)
"""Common kinds behind which no product hides. Testing for them is faster than a search."""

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


class Summand(NamedTuple):
    """One term of a sum: a value, or the factors of a product that has no op of its own."""

    factors: tuple[SSAValue, ...]
    is_negated: bool = False


def minus_operand(op: Operation) -> SSAValue | None:
    """Return the `x` of a negation, or of `0 - x`, which is how Triton writes one."""
    if kind_of(op) is Kind.SUB and uniform_value(op.operands[0]) == 0:
        return op.operands[1]
    return negated_operand(op)


def multiplied(op: Operation) -> tuple[SSAValue, ...]:
    """The factors of a multiply, a square, or a dot product of one term.

    The FMA that fusing `0 - a*b` leaves has factors too.
    """
    kind, function = computation_of(op)
    if function == "mulf" and kind is not Kind.REDUCE:
        return () if negated_operand(op) else factors_of(op)
    if function == "variadic_product" and len(op.operands) > 1:
        return tuple(op.operands)
    if function == "dot_general":
        terms = attribute_of(op, "terms")
        return factors_of(op) if isinstance(terms, IntegerAttr) and terms.value.data == 1 else ()
    if function == "square":
        return op.operands[0], op.operands[0]
    if function in ("powf", "fpowi"):
        base, power = op.operands
        return (base, base) if 2 in (uniform_value(power), integer_value(power)) else ()
    return factors_of(op) if kind in MULTIPLY_ADDS and uniform_value(op.operands[2]) == 0 else ()


def divided(op: Operation) -> tuple[SSAValue, ...]:
    return tuple(op.operands) if kind_of(op) is Kind.DIV else ()


def multiplied_in_the_end(op: Operation) -> tuple[SSAValue, ...]:
    """Return the factors of a product, or the operands of a divide that may become a product."""
    return multiplied(op) or (divided(op) if meaning_of(op).table.divides_by_multiplying else ())


def summands(op: Operation) -> list[Summand]:
    """The terms that `op` adds. A negation has one term, and an op that is no sum has none."""
    if (negated := minus_operand(op)) is not None:
        return [Summand((negated,), True)]
    kind, function = computation_of(op)
    if kind in (Kind.ADD, Kind.SUB):
        return [Summand((op.operands[0],)), Summand((op.operands[1],), kind is Kind.SUB)]
    if kind in MULTIPLY_ADDS and not multiplied(op):
        return [Summand(factors_of(op)), Summand((op.operands[2],))]
    if kind is Kind.REDUCE and "add" in combiner_of(op):
        # The vector stands for several lanes, so its terms are listed twice.
        return [Summand((each,)) for each in op.operands if is_float(each)] * 2
    return [Summand((each,)) for each in op.operands] if function == "variadic_sum" else []


def scaled_operands(op: Operation) -> tuple[SSAValue, ...]:
    """The operands that `op` only scales or negates. A square hides its operand's sign."""
    negated = minus_operand(op)
    return unsquared(divided(op) or multiplied(op)) if negated is None else (negated,)


def unsquared(factors: tuple[SSAValue, ...]) -> tuple[SSAValue, ...]:
    return () if len(factors) == 2 and factors[0] is factors[1] else factors
