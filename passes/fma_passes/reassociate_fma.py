"""`reassociate-fma`: regroup sums so that every product fuses, and distribute `(x ± 1)*y`."""

from dataclasses import dataclass

from xdsl.dialects.arith import AddfOp, MulfOp, SubfOp
from xdsl.dialects.math import FmaOp
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from fma_dialect.permission import common_flags
from fma_passes.base import FloatPass
from fma_passes.options import check_choice, check_limit, option
from fma_passes.planning.guards import LEVELS
from fma_passes.planning.products import View
from fma_passes.planning.regrouping import (
    DISTRIBUTING,
    REGROUPING,
    Distribution,
    Regrouping,
    RegroupingPlanner,
    distributions,
)
from fma_passes.planning.rules import Rules
from fma_passes.planning.sums import flatten
from fma_passes.planning.survey import Survey
from fma_passes.remarks import Reason, Remark
from fma_passes.rewriting.edits import (
    discardable_attributes,
    erase_orphans,
    float_op,
    fused_location,
    is_unused,
    supplant,
)
from fma_passes.rewriting.fmas import FmaOperands
from fma_passes.rewriting.modifiers import Need
from fma_passes.rewriting.pattern import PlannedPattern

_MAX_ROUNDS = 8


class Reassociate(PlannedPattern[Regrouping | Distribution]):
    """Matches the last op of a sum, or the multiply of `(x ± 1)*y`."""

    def __init__(self, rules: Rules, guard: str, limit: int | None) -> None:
        super().__init__(RegroupingPlanner(rules, guard).plan(limit))
        self._rules = rules
        self._operands = FmaOperands(rules.survey)

    def still_holds(self, op: Operation, step: Regrouping | Distribution) -> bool:
        if isinstance(step, Distribution):
            return step in distributions(op) and not self._rules.refusal(DISTRIBUTING, op, step.add)
        return flatten(op, set(step.old.ops).__contains__) == step.old and not any(
            self._rules.refusal(REGROUPING, each, None) for each in step.old.rounding_ops
        )

    def rewrite(
        self, op: Operation, step: Regrouping | Distribution, rewriter: PatternRewriter
    ) -> None:
        if isinstance(step, Distribution):
            self._distribute(op, step, rewriter)
        else:
            self._regroup(op, step, rewriter)

    def _distribute(self, mul: Operation, step: Distribution, rewriter: PatternRewriter) -> None:
        # (x + 1)*y  =>  fma(x, y, y)
        # (x - 1)*y  =>  fma(x, y, -y)
        # (1 - x)*y  =>  fma(-x, y, y)
        need = Need(mul, common_flags((step.add, mul)), rewriter)
        former_operands = [*step.add.operands, step.y]
        addend = self._operands.signed(step.y, step.minus_one, need)
        factors = self._operands.factors((step.x, step.y), View(negated=step.minus_x), need)
        fma = float_op(FmaOp, (*factors, addend), need.flags, (step.add, mul))
        supplant(mul, fma, rewriter)
        rewriter.erase(step.add)
        erase_orphans(former_operands, rewriter)
        self.remarks.append(Remark(Reason.DISTRIBUTED, mul, step.add, replacement=fma))

    def _regroup(self, root: Operation, step: Regrouping, rewriter: PatternRewriter) -> None:
        # (a*b + c*d) + e  =>  fma(c, d, fma(a, b, e))
        origins = step.old.rounding_ops[::-1]
        need = Need(root, common_flags(origins), rewriter)
        former_operands = [operand for op in step.old.ops for operand in op.operands]
        first, *rest = step.order
        operands = self._operands

        def emit(op: Operation) -> Operation:
            op.results[0].name_hint = "sum"
            return rewriter.insert(op, InsertPoint.before(root))

        total: SSAValue
        if first.is_product:
            factors = operands.factors(first.factors, View(negated=first.negated), need)
            total = emit(float_op(MulfOp, factors, need.flags, (root,))).results[0]
        else:
            total = operands.signed(first.factors[0], first.negated, need)
        for count, term in enumerate(rest, start=1):
            if term.is_product:
                factors = operands.factors(term.factors, View(negated=term.negated), need)
                new = float_op(FmaOp, (*factors, total), need.flags, (root,))
            else:
                op_type = SubfOp if term.negated else AddfOp
                new = float_op(op_type, (total, *term.factors), need.flags, (root,))
            if count < len(rest):
                total = emit(new).results[0]
        new.location, new.attributes = fused_location(origins), discardable_attributes(origins)
        supplant(root, new, rewriter)
        for op in step.old.ops[1:]:
            if is_unused(op):
                rewriter.erase(op)
        erase_orphans(former_operands, rewriter)
        detail = str(len(step.order))
        self.remarks.append(Remark(Reason.REGROUPED, root, detail=detail, replacement=new))


@dataclass(frozen=True, kw_only=True)
class ReassociateFmaPass(FloatPass):
    """Regroup sums into chains of math.fma, and distribute (x +/- 1)*y."""

    name = "reassociate-fma"

    guard: str = option("known", "known, products or off, as for fuse-fma")
    limit: int | None = option(None, "rewrite only the first so many sums and products")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("guard", self.guard, LEVELS)
        check_limit(self.limit)

    def _max_rounds(self) -> int:
        # A regrouped sum can end in `+ 1`, and a distributed product frees its rival.
        return _MAX_ROUNDS if self.limit is None else 1

    def _plan(self, survey: Survey) -> Reassociate:
        return Reassociate(self._rules(survey), self.guard, self.limit)
