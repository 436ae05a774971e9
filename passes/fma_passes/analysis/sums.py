"""Sums: a tree of adds, subtracts and FMAs as its terms, and a sum that is multiplied."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.vocabulary import Kind, defined_by, kind_of
from fma_passes.analysis.constants import uniform_value
from fma_passes.analysis.signs import negated_operand, under_negation

MULTIPLY_ADDS = (Kind.FMA, Kind.FMULADD)
SUM_OPS = (Kind.ADD, Kind.SUB, *MULTIPLY_ADDS)


class Term(NamedTuple):
    """One term of a sum."""

    factors: tuple[SSAValue, ...]
    """The two factors of a product that only this sum reads, or else the term's one value."""
    negated: bool
    depth: int
    """The number of ops between the term and the result."""

    @property
    def is_product(self) -> bool:
        return len(self.factors) == 2


class Sum(NamedTuple):
    """A tree of adds, as a list of its terms."""

    terms: tuple[Term, ...]
    """The terms, from left to right."""
    ops: tuple[Operation, ...]
    """The ops of the sum, with the root first and each op before those that feed it."""

    @property
    def rounding_ops(self) -> list[Operation]:
        return [op for op in self.ops if negated_operand(op) is None]


def flatten(root: Operation, may_join: Callable[[Operation], bool]) -> Sum:
    terms: list[Term] = []
    ops = {root: None}
    pending = _parts(root, False, 1)
    while pending:
        term = pending.pop()
        inner, negations = (None, []) if term.is_product else _sole_source(term.factors[0])
        if inner is None or inner in ops or not may_join(inner):
            terms.append(term)
            continue
        ops.update(dict.fromkeys([*negations, inner]))
        negated = term.negated != (len(negations) % 2 == 1)
        if kind_of(inner) is Kind.MUL:
            terms.append(Term(tuple(inner.operands), negated, term.depth))
        else:
            pending += _parts(inner, negated, term.depth + 1)
    return Sum(tuple(terms), tuple(ops))


def _parts(op: Operation, negated: bool, depth: int) -> list[Term]:
    """Return the two terms of `op`, the right one first, as a stack needs them.

    The addend of an FMA counts as its left term.
    """
    *left, right = op.operands
    if kind_of(op) in MULTIPLY_ADDS:
        return [Term(tuple(left), negated, depth), Term((right,), negated, depth)]
    return [
        Term((right,), negated != (kind_of(op) is Kind.SUB), depth),
        Term(tuple(left), negated, depth),
    ]


def _sole_source(value: SSAValue) -> tuple[Operation | None, list[Operation]]:
    """The sum or product behind `value` that nothing else reads, and the negations between."""
    negations: list[Operation] = []
    while value.has_one_use():
        if (operand := under_negation(value)) is None:
            return defined_by(value, Kind.MUL, *SUM_OPS), negations
        assert isinstance(value, OpResult)
        negations.append(value.op)
        value = operand
    return None, []


class Distribution(NamedTuple):
    """A product of the form (±x ± 1) * y, which distributes into one FMA."""

    add: Operation
    x: SSAValue
    minus_x: bool
    minus_one: bool
    y: SSAValue


def distributions(mul: Operation) -> Iterator[Distribution]:
    a, b = mul.operands
    for factor, y in ((a, b), (b, a)):
        add = defined_by(factor, Kind.ADD, Kind.SUB)
        if add is None or not factor.has_one_use():
            continue
        signed = list(zip(add.operands, (False, kind_of(add) is Kind.SUB), strict=True))
        for (x, minus_x), (one, subtracted) in (signed, signed[::-1]):
            if (number := uniform_value(one)) in (1, -1):
                yield Distribution(add, x, minus_x, subtracted != (number == -1), y)
