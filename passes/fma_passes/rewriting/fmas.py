"""Replacing an add by an FMA, and erasing what the product leaves behind."""

from collections import Counter

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from fma_dialect.permission import NO_SIGNED_ZEROS, common_flags, flags_of, is_precise
from fma_dialect.vocabulary import Kind, kind_of
from fma_passes.analysis.products import Match, Product, exact_source, factors_of
from fma_passes.analysis.survey import Survey
from fma_passes.policy.fusion import FusionPlan
from fma_passes.remarks import Reason, Remark
from fma_passes.rewriting.edits import Replacements, erase_orphans, float_op, is_unused
from fma_passes.rewriting.modifiers import Consumer
from fma_passes.rewriting.operands import FmaOperands


class FmaBuilder:
    """Builds the FMAs of one plan, which share their negations."""

    def __init__(self, survey: Survey, plan: FusionPlan) -> None:
        self._survey, self._plan = survey, plan
        self._replacements = Replacements()
        self._operands = FmaOperands(survey, self._replacements)
        self._fused_sites: Counter[Product] = Counter()
        for mul, negate in {(mul, site.negates_product): None for mul, site in plan.steps.values()}:
            self._operands.expect_factors(factors_of(mul), negate)
        for _, site in plan.steps.values():
            self._operands.expect_addend(site.other, site.negates_other)

    def replace(
        self,
        add: Operation,
        match: Match,
        rewriter: PatternRewriter,
        *,
        negate_product: bool = False,
        negate_addend: bool = False,
    ) -> None:
        """Replace `add` by an FMA of the matched product and the add's other operand."""
        product, site = match
        mul, former_operands = product.mul, list(add.operands)
        consumer = Consumer(add, common_flags((mul, add)), rewriter)
        view = site.view._replace(negated=site.view.negated != negate_product)
        a, b = self._operands.factors(factors_of(mul), view, consumer)
        c = self._operands.addend(site.other, negate_addend, consumer)
        if kind_of(add) is Kind.REDUCE:
            a, b, c = self._all_lanes_but_the_last(a, b, c, consumer)
        fma = float_op(Kind.FMA, (a, b, c), consumer.flags, (mul, add))
        self._replace(add, fma, add, rewriter)
        if consumer.flags >= NO_SIGNED_ZEROS:
            fma = self._take_outer_negation(fma, rewriter)
        if mul is not add:
            former_operands += self._erase_product(product, former_operands[site.side], rewriter)
        erase_orphans(former_operands, rewriter)
        self._plan.rewrites.append(Remark(Reason.FUSED, add, mul, replacement=fma))

    def _replace(
        self, old: Operation, fma: Operation, at: Operation, rewriter: PatternRewriter
    ) -> None:
        self._survey.order[fma] = self._survey.order[at]
        self._replacements.replace(old, fma, rewriter)

    def _erase_product(
        self, product: Product, term: SSAValue, rewriter: PatternRewriter
    ) -> list[SSAValue]:
        """Erase the multiply after its last site, and return the operands of the erased ops."""
        self._fused_sites[product] += 1
        operands: list[SSAValue] = []
        if not product.other_users and self._fused_sites[product] == len(product.sites):
            for op in filter(is_unused, reversed([product.mul, *product.chain])):
                operands += op.operands
                rewriter.erase(op)
            return operands
        # While the multiply stays for another user, only the exact ops that led here can go.
        link: SSAValue | None = term
        while type(link) is OpResult and link.op is not product.mul and is_unused(op := link.op):
            operands += op.operands
            link = exact_source(op)
            rewriter.erase(op)
        return operands

    def _all_lanes_but_the_last(
        self, a: SSAValue, b: SSAValue, total: SSAValue, consumer: Consumer
    ) -> tuple[SSAValue, SSAValue, SSAValue]:
        """Fuse all lanes but the last into `total`, and return the operands of the last FMA."""
        assert isinstance(a.type, VectorType)
        *lanes, last = (
            [self._operands.lane(factor, position, consumer) for factor in (a, b)]
            for position in range(a.type.element_count())
        )
        for factors in lanes:
            fma = float_op(Kind.FMA, (*factors, total), consumer.flags, (consumer.user,))
            (total,) = consumer.rewriter.insert(fma, InsertPoint.before(consumer.user)).results
        return last[0], last[1], total

    def _take_outer_negation(self, fma: Operation, rewriter: PatternRewriter) -> Operation:
        """If the FMA's only user negates it, return one FMA for both. Otherwise return `fma`."""
        outer = fma.results[0].get_user_of_unique_use()
        if outer is None or kind_of(outer) is not Kind.NEG or is_precise(outer):
            return fma
        if not self._operands.absorb_negation(fma, rewriter):
            return fma
        negated = float_op(Kind.FMA, fma.operands, flags_of(fma), (fma,))
        rewriter.insert(negated, InsertPoint.before(fma))
        self._replace(outer, negated, fma, rewriter)
        rewriter.erase(fma)
        return negated
