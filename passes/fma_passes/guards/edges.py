"""Sums that can cancel and that reach an edge, where the next op has no answer or jumps.

    %p = mulf %l, %l
    %d = subf %a, %p
    %r = sqrt %d

Unfused, %d is 0 when %a is the rounded square of %l. Fused, it is the product's rounding error,
which is negative half the time, and %r is NaN. Cancellation magnifies the errors of all that was
computed before it, so the sums that feed %d must round as they are written too.
"""

import math
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property

from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.ir import is_float, is_integer
from fma_dialect.vocabulary import Kind, computation_of, meaning_of
from fma_dialect.vocabulary.edges import domain_edges, takes_either_sign
from fma_passes.analysis.constants import uniform_value
from fma_passes.analysis.fingerprints import Fingerprints, magnitude
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import ValueFlow
from fma_passes.guards.extremes import clamp_of, extreme_of, predicate_of
from fma_passes.guards.known_signs import KnownSigns, is_computed
from fma_passes.guards.spellings import divided, multiplied, scaled_operands, summands, unsquared
from fma_passes.guards.upstream import Reach, Reached, Upstream

_ORDERED_OR_NOT = (7, 14)
"""The predicates `ord` and `uno`, which test only for NaN."""
_CHOICES = (Kind.ABS, Kind.MAX, Kind.MIN, Kind.REDUCE)
_MAX_CLAMPS = 8

Operand = tuple[SSAValue, Operation]
"""A value, and the op at whose edge it may land."""


class Edges:
    """The values that reach an edge, each with the op that has the edge."""

    def __init__(
        self, survey: Survey, flow: ValueFlow, exact: Fingerprints, upstream: Upstream
    ) -> None:
        self._survey, self._flow, self._exact, self._upstream = survey, flow, exact, upstream

    @cached_property
    def may_become_nan(self) -> Reached:
        """The values whose rounding can push the operand of a root or its like out of the domain.

        The search starts at each of the `radicands` that can cross 0, and at each unclamped operand
        whose edge is 1 or -1, as for `acos`. It then collects the values that feed those starts.
        A NaN is never an acceptable change, so this search also enters loops that have ended.
        """
        starts = [(value, op) for value, op in self.radicands.items() if self._crosses_zero(value)]
        for value, op in self._partial:
            # A negative number has only whole powers, so each whole exponent is an edge.
            if computation_of(op).kind is Kind.POW and not self._signs.is_never_negative(value):
                starts.append((op.operands[1], op))
            edges = domain_edges(computation_of(op))
            if edges == (-1,) and not self._signs.shows_a_minus(value):
                continue
            if 0 not in edges and not self._is_clamped(value, edges):
                starts.append((value, op))
        return self._upstream.walk(starts, _all_operands, Reach.VALUES)

    @cached_property
    def may_change_sign(self) -> Reached:
        """The values whose rounding can change the sign of a sum that is tested.

        A long sum is rounded so often that nobody relies on its last bit. So this search stays
        within one iteration, and the loop before a test of convergence still fuses.
        """
        direct = self._upstream.walk(self._tested, self._sign_givers, Reach.ITERATION)
        starts = ((value, op) for value, op in direct.items() if self._signs.can_cancel(value))
        return self._upstream.walk(starts, _arithmetic_operands, Reach.ITERATION)

    @cached_property
    def radicands(self) -> Reached:
        """The operands of roots, logarithms and powers, and the values that give them their sign.

        The walk back from each operand ends at a value that is never negative or that can cross 0.
        """

        def operands_of(value: SSAValue) -> Iterable[SSAValue] | None:
            return None if self._signs.is_never_negative(value) else self._sign_givers(value)

        starts = (each for each in self._partial if 1 not in domain_edges(computation_of(each[1])))
        return self._upstream.walk(starts, operands_of, Reach.EVERYWHERE)

    @cached_property
    def tested_anywhere(self) -> Reached:
        """The values whose sign is tested, even if only in a later loop or iteration."""
        return self._upstream.walk(self._tested, _scaled_operands, Reach.EVERYWHERE)

    def is_tested(self, factors: Sequence[SSAValue]) -> bool:
        """Whether this product, once rounded, is an operand of a comparison, minimum or maximum.

        In `if (a*b >= c) sqrt(a*b - c)`, the test keeps the root safe only while both round alike.
        """
        return magnitude(self._exact.of_product(factors)) in self._compared

    @cached_property
    def _compared(self) -> Container[int]:
        tests = self._survey.computing(Kind.COMPARE, Kind.MIN, Kind.MAX)
        return {magnitude(self._exact.of(value)) for op in tests for value in op.operands}

    @cached_property
    def _partial(self) -> list[Operand]:
        """The operands of the partial functions, such as `sqrt`, which are NaN for some numbers."""
        found: list[Operand] = []
        for op in self._survey.computing(Kind.SQRT, Kind.RSQRT, Kind.LOG, Kind.POW, Kind.LIBRARY):
            computation = computation_of(op)
            if computation.kind is Kind.POW:
                exponent = uniform_value(op.operands[1])
                found += [(op.operands[0], op)] if exponent is None or exponent % 1 > 0 else []
            elif domain_edges(computation):
                # An intrinsic may take a mask, or lanes to pass through, before what it works on.
                found += ((value, op) for value in op.operands if is_float(value))
        return found

    @cached_property
    def _tested(self) -> list[Operand]:
        """The operands of the ops that jump where a sign changes."""
        survey = self._survey
        tests = [op for op in survey.computing(Kind.COMPARE) if self._jumps(op)]
        tests += filter(_gives_sign_bit, survey.of_kind(Kind.MOVE))
        found = [(value, op) for op in tests for value in op.operands if is_float(value)]
        pure = survey.computing(Kind.PURE)
        return found + [(op.operands[1], op) for op in pure if _function(op) == "copysign"]

    @cached_property
    def _signs(self) -> KnownSigns:
        return KnownSigns(self._flow, (value for value, _ in (*self._partial, *self._tested)))

    def _jumps(self, comparison: Operation) -> bool:
        """Whether the comparison can make a result jump.

        A test for NaN or infinity cannot, and nor can the test in a maximum or a minimum.
        """
        operands = comparison.operands
        numbers = [number for number in map(uniform_value, operands) if number is not None]
        if len(set(operands)) < len(operands) or not all(map(math.isfinite, numbers)):
            return False
        users = [use.operation for result in comparison.results for use in result.uses]
        is_maximum = bool(users) and all(extreme_of(user, self._exact) for user in users)
        return not is_maximum and predicate_of(comparison) not in _ORDERED_OR_NOT

    def _sign_givers(self, value: SSAValue) -> Iterable[SSAValue] | None:
        """The operands through which `value` can come to be 0, or to change its sign.

        The result is None if `value` itself can cross 0, which ends the walk at `value`.
        """
        if type(value) is not OpResult:
            return ()
        if self._crosses_zero(value):
            return None
        if terms := summands(value.op):
            return (each for term in terms for each in unsquared(term.factors))
        return _scaled_operands(value) or _function_operands(value.op)

    def _crosses_zero(self, value: SSAValue) -> bool:
        """Whether a small change to the operands of `value` can change its sign."""
        if self._signs.can_cancel(value):
            return True
        return type(value) is OpResult and takes_either_sign(computation_of(value.op))

    def _is_clamped(self, value: SSAValue, edges: tuple[int, ...]) -> bool:
        """Whether `value` is held at or above the lowest edge, and at or below any other."""
        lowest, highest = min(edges), max(edges) if len(edges) > 1 else math.inf
        is_above, is_below = False, highest == math.inf
        for _ in range(_MAX_CLAMPS):
            is_above |= lowest < 0 and self._signs.is_never_negative(value)
            if clamp := clamp_of(value, self._exact):
                if any(limit and uniform_value(limit) is None for limit in clamp[1:]):
                    break  # The result may be that limit, of which nothing is known.
                value = clamp[0]
                low, high = (None if each is None else uniform_value(each) for each in clamp[1:])
                is_above |= low is not None and low >= lowest
                is_below |= high is not None and high <= highest
            else:
                value = self._flow.original_of(value) or value
        return is_above and is_below


def _function(op: Operation) -> str:
    return computation_of(op).function


def _function_operands(op: Operation) -> list[SSAValue]:
    return list(filter(is_float, op.operands)) if is_computed(op) and not multiplied(op) else []


def _scaled_operands(value: SSAValue) -> tuple[SSAValue, ...]:
    """The operands that `value` only scales, negates or makes positive."""
    if type(value) is not OpResult:
        return ()
    is_abs = computation_of(value.op).kind is Kind.ABS
    return tuple(value.op.operands) if is_abs else scaled_operands(value.op)


def _arithmetic_operands(value: SSAValue) -> Iterator[SSAValue]:
    if type(value) is OpResult:
        op = value.op
        if summands(op) or multiplied(op) or divided(op) or computation_of(op).kind in _CHOICES:
            yield from filter(is_float, op.operands)


def _all_operands(value: SSAValue) -> Iterable[SSAValue]:
    if type(value) is OpResult and is_computed(value.op):
        return filter(is_float, value.op.operands)
    return _arithmetic_operands(value)


def _gives_sign_bit(cast: Operation) -> bool:
    """Whether `cast` is part of a `signbit`, which reads a float's bits as an integer."""
    if not (cast.operands and is_float(cast.operands[0]) and any(map(is_integer, cast.results))):
        return False
    users = (meaning_of(use.operation).function for use in cast.results[0].uses)
    return any(function in ("cmpi", "shrui", "shrsi") for function in users)
