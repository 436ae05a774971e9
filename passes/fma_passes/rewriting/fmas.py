"""Building `math.fma` with as few sign ops as possible.

A minus goes on a factor or on the addend, never on the result: that would flip the sign of a zero.
"""

from collections import Counter
from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import MUL, defined_by
from fma_dialect.permission import has_rounding_mode, is_precise
from fma_passes.planning.constants import absorbs_sign
from fma_passes.planning.products import View
from fma_passes.planning.signs import negation_of
from fma_passes.planning.survey import Survey
from fma_passes.rewriting.edits import erase_orphans
from fma_passes.rewriting.modifiers import Modifiers, Need


class FmaOperands:
    def __init__(self, survey: Survey) -> None:
        self._modifiers = Modifiers(survey)
        self._strip = self._modifiers.signs.strip
        self.signed = self._modifiers.signed
        self._demand: Counter[SSAValue] = Counter()

    def expect_factors(self, factors: Sequence[SSAValue], negate: bool) -> None:
        """Announce a product, so that those that need a minus can agree on one factor."""
        (a, a_negated), (b, b_negated) = map(self._strip, factors)
        if negate ^ a_negated ^ b_negated and not absorbs_sign(a) and not absorbs_sign(b):
            self._demand.update({a, b})

    def expect_addend(self, value: SSAValue, negate: bool) -> None:
        root, negated = self._strip(value)
        if negate != negated:
            self._demand[root] += 1

    def factors(self, factors: Sequence[SSAValue], view: View, need: Need) -> list[SSAValue]:
        """Two values whose product is `view` of the product of `factors`."""
        modifiers = self._modifiers
        (a, a_negated), (b, b_negated) = map(self._strip, factors)
        pair = [a, b]
        # |a*b|  =>  |a| * |b|, and a square is its own absolute value
        if view.absolute and a is not b:
            pair = [modifiers.absolute(factor, need) for factor in pair]
        # -(a*b)  =>  (-a) * b
        if view.negated ^ (not view.absolute and a_negated != b_negated):
            side = max((0, 1), key=lambda side: self._ease_of_negating(pair[side], need))
            positive, pair[side] = pair[side], modifiers.signed(pair[side], True, need)
            if view.absolute and positive not in pair:
                erase_orphans([positive], need.rewriter)
        # swizzle(a*b)  =>  swizzle(a) * swizzle(b)
        for relayout in view.relayouts:
            pair = [modifiers.relaid(factor, relayout, need) for factor in pair]
        return pair

    def addend(self, value: SSAValue, negate: bool, need: Need) -> SSAValue:
        if negate and self._negate_in_place(value, need):
            return value
        return self.signed(value, negate, need)

    def _ease_of_negating(self, value: SSAValue, need: Need) -> tuple[bool, bool, bool, int]:
        return (
            absorbs_sign(value),
            self._modifiers.has_negation(value),
            self._modifiers.is_invariant(value, need.user),
            self._demand[value],
        )

    def _negate_in_place(self, value: SSAValue, need: Need) -> bool:
        # -(k*x)  =>  (-k) * x, for a product that nothing else reads
        mul = defined_by(value, MUL)
        if mul is None or value.get_user_of_unique_use() is not need.user or _opts_out(mul):
            return False
        for side, factor in enumerate(mul.operands):
            root, negated = self._strip(factor)
            if negated or (absorbs_sign(root) and not negation_of(factor)):
                mul.operands[side] = self._modifiers.signed(factor, True, need)
                need.rewriter.notify_op_modified(mul)
                erase_orphans([factor], need.rewriter)
                return True
        return False


def _opts_out(op: Operation) -> bool:
    return is_precise(op) or has_rounding_mode(op)
