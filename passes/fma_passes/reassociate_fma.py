"""`reassociate-fma`: regroup sums so that every product fuses, and distribute `(x ± 1)*y`."""

from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint

from fma_dialect.permission import common_flags
from fma_dialect.vocabulary import Kind
from fma_passes.analysis.products import View
from fma_passes.analysis.sums import Distribution
from fma_passes.analysis.survey import Survey
from fma_passes.base import FloatPass
from fma_passes.guards import LEVELS
from fma_passes.options import choice_option, limit_option
from fma_passes.policy.plan import Plan
from fma_passes.policy.regrouping import (
    Regrouping,
    RegroupingPlanner,
)
from fma_passes.remarks import Reason, Remark
from fma_passes.rewriting.edits import (
    Replacements,
    discardable_attributes,
    disputed_attributes,
    erase_orphans,
    float_op,
    fused_location,
    is_unused,
)
from fma_passes.rewriting.modifiers import Consumer
from fma_passes.rewriting.operands import FmaOperands

_MAX_ROUNDS = 8


class Reassociate(RewritePattern):
    """Regroups a sum at its last op, or distributes `(x ± 1)*y` at its multiply."""

    def __init__(self, survey: Survey, plan: Plan[Regrouping | Distribution]) -> None:
        self._plan, self._replacements = plan, Replacements()
        self._operands = FmaOperands(survey, self._replacements)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        step, current = self._plan.take(op), self._replacements.current
        if isinstance(step, Distribution):
            self._distribute(op, step._replace(x=current(step.x), y=current(step.y)), rewriter)
        elif step is not None:
            order = (t._replace(factors=tuple(map(current, t.factors))) for t in step.order)
            self._regroup(op, step._replace(order=tuple(order)), rewriter)

    def _distribute(self, mul: Operation, step: Distribution, rewriter: PatternRewriter) -> None:
        # (x + 1)*y  =>  fma(x, y, y)
        # (x - 1)*y  =>  fma(x, y, -y)
        # (1 - x)*y  =>  fma(-x, y, y)
        consumer = Consumer(mul, common_flags((step.add, mul)), rewriter)
        former_operands = [*step.add.operands, step.y]
        addend = self._operands.signed(step.y, step.minus_one, consumer)
        factors = self._operands.factors((step.x, step.y), View(negated=step.minus_x), consumer)
        fma = float_op(Kind.FMA, (*factors, addend), consumer.flags, (step.add, mul))
        self._replacements.replace(mul, fma, rewriter)
        rewriter.erase(step.add)
        erase_orphans(former_operands, rewriter)
        self._plan.rewrites.append(Remark(Reason.DISTRIBUTED, mul, step.add, replacement=fma))

    def _regroup(self, root: Operation, step: Regrouping, rewriter: PatternRewriter) -> None:
        # (a*b + c*d) + e  =>  fma(c, d, fma(a, b, e))
        origins = step.old.rounding_ops[::-1]
        consumer = Consumer(root, common_flags(origins), rewriter)
        former_operands = [operand for op in step.old.ops for operand in op.operands]
        first, *rest = step.order
        operands, disputed = self._operands, disputed_attributes(origins)

        def build(kind: Kind, *inputs: SSAValue) -> Operation:
            return float_op(kind, inputs, consumer.flags, (root,), without=disputed)

        def emit(op: Operation) -> Operation:
            op.results[0].name_hint = "sum"
            return rewriter.insert(op, InsertPoint.before(root))

        total: SSAValue
        if first.is_product:
            factors = operands.factors(first.factors, View(negated=first.negated), consumer)
            total = emit(build(Kind.MUL, *factors)).results[0]
        else:
            total = operands.signed(first.factors[0], first.negated, consumer)
        for count, term in enumerate(rest, start=1):
            if term.is_product:
                factors = operands.factors(term.factors, View(negated=term.negated), consumer)
                new = build(Kind.FMA, *factors, total)
            else:
                new = build(Kind.SUB if term.negated else Kind.ADD, total, *term.factors)
            if count < len(rest):
                total = emit(new).results[0]
        new.location = fused_location(origins)
        new.attributes.update(discardable_attributes(origins))
        self._replacements.replace(root, new, rewriter)
        for op in step.old.ops[1:]:
            if is_unused(op):
                rewriter.erase(op)
        erase_orphans(former_operands, rewriter)
        detail = str(len(step.order))
        self._plan.rewrites.append(Remark(Reason.REGROUPED, root, detail=detail, replacement=new))


@dataclass(frozen=True, kw_only=True)
class ReassociateFmaPass(FloatPass):
    """Regroup sums into chains of math.fma, and distribute (x +/- 1)*y."""

    name = "reassociate-fma"

    guard: str = choice_option(LEVELS, "known, products, decisions or off, as for fuse-fma")
    limit: int | None = limit_option("rewrite only the first so many sums and products")

    def _max_rounds(self) -> int:
        # A regrouped sum can end in `+ 1`, and a distributed product frees its rival.
        return _MAX_ROUNDS if self.limit is None else 1

    def _patterns(
        self, survey: Survey, plan: Plan[Regrouping | Distribution]
    ) -> list[RewritePattern]:
        return [Reassociate(survey, plan)]

    def _plan(self, survey: Survey) -> Plan[Regrouping | Distribution]:
        return RegroupingPlanner(self._permissions(survey), self.guard).plan(self.limit)
