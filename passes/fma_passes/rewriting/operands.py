"""Giving a new FMA its operands, with as few sign ops as possible.

A minus goes on a factor or on the addend, never on the result: that would flip the sign of a zero.
Under `nsz`, a minus that is on the result already may cancel against those.
"""

from collections import Counter
from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from fma_dialect.permission import NO_SIGNED_ZEROS, flags_of, opts_out
from fma_dialect.vocabulary import Kind, defined_by
from fma_passes.analysis.constants import absorbs_sign
from fma_passes.analysis.products import View
from fma_passes.analysis.signs import under_negation
from fma_passes.analysis.survey import Survey
from fma_passes.rewriting.edits import Replacements, erase_orphans
from fma_passes.rewriting.modifiers import Consumer, Modifiers


class FmaOperands:
    """Gives a new FMA its operands, and chooses which of them takes a minus."""

    def __init__(self, survey: Survey, replacements: Replacements) -> None:
        self._survey, self._original = survey, replacements.original
        self._modifiers = Modifiers(survey, replacements)
        self._strip = self._modifiers.signs.strip
        self.signed, self.lane = self._modifiers.signed, self._modifiers.lane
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

    def factors(
        self, factors: Sequence[SSAValue], view: View, consumer: Consumer
    ) -> list[SSAValue]:
        """Return two values whose product is `view` applied to the product of `factors`."""
        modifiers = self._modifiers
        (a, a_negated), (b, b_negated) = map(self._strip, factors)
        pair = [a, b]
        # |a*b|  =>  |a| * |b|, and a square is its own absolute value
        if view.absolute and a is not b:
            pair = [modifiers.absolute(factor, consumer) for factor in pair]
        # -(a*b)  =>  (-a) * b
        if view.negated ^ (not view.absolute and a_negated != b_negated):
            side = max((0, 1), key=lambda side: self._ease_of_negating(pair[side], consumer))
            positive, pair[side] = pair[side], modifiers.signed(pair[side], True, consumer)
            if view.absolute and positive not in pair:
                erase_orphans([positive], consumer.rewriter)
        # swizzle(a*b)  =>  swizzle(a) * swizzle(b)
        for relayout in view.relayouts:
            pair = [modifiers.with_layout(factor, relayout, consumer) for factor in pair]
        return pair

    def addend(self, value: SSAValue, negate: bool, consumer: Consumer) -> SSAValue:
        if negate and value.has_one_use() and self._negate_in_place(value, consumer):
            return value
        return self.signed(value, negate, consumer)

    def absorb_negation(self, fma: Operation, rewriter: PatternRewriter) -> bool:
        """Negate what `fma` gives, if that is permitted and takes no more sign ops."""
        # -(-a*b - c)  =>  a*b + c, which is 0.0 where the other is -0.0
        if not flags_of(fma) >= NO_SIGNED_ZEROS or fma not in self._survey.order or opts_out(fma):
            return False
        (a, minus_a), (b, minus_b), (c, minus_c) = map(self._strip, fma.operands)
        signs = [] if absorbs_sign(a) or absorbs_sign(b) else [minus_a != minus_b]
        signs += [] if absorbs_sign(c) else [minus_c]
        if signs.count(False) > signs.count(True):
            return False
        consumer = Consumer(fma, flags_of(fma), rewriter)
        *factors, addend = former_operands = list(fma.operands)
        factors = self.factors(factors, View(negated=True), consumer)
        fma.operands = [*factors, self.signed(addend, True, consumer)]
        rewriter.notify_op_modified(fma)
        erase_orphans(former_operands, rewriter)
        return True

    def _ease_of_negating(
        self, value: SSAValue, consumer: Consumer
    ) -> tuple[bool, bool, bool, int]:
        return (
            absorbs_sign(value),
            self._modifiers.has_negation(value),
            self._modifiers.is_invariant(value, consumer.user),
            self._demand[self._original(value)],
        )

    def _negate_in_place(self, value: SSAValue, consumer: Consumer) -> bool:
        """Try to negate `value`, which nothing else reads, by changing the op that computes it."""
        if fma := defined_by(value, Kind.FMA):
            return self.absorb_negation(fma, consumer.rewriter)
        # -(k*x)  =>  (-k) * x
        mul = defined_by(value, Kind.MUL)
        if mul is None or under_negation(value) or opts_out(mul):
            return False
        for side, factor in enumerate(mul.operands):
            root, negated = self._strip(factor)
            if negated or (absorbs_sign(root) and not under_negation(factor)):
                mul.operands[side] = self._modifiers.signed(factor, True, consumer)
                consumer.rewriter.notify_op_modified(mul)
                erase_orphans([factor], consumer.rewriter)
                return True
        return False
