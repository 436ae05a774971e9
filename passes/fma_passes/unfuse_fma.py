"""`unfuse-fma`: split `math.fma` into a multiply and an add."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from fma_dialect import PRECISE
from fma_dialect.permission import CONTRACT, flag_set, flags_of
from fma_dialect.vocabulary import kind_of
from fma_passes.analysis.sums import MULTIPLY_ADDS
from fma_passes.analysis.survey import Survey
from fma_passes.base import FloatPass
from fma_passes.guards import LEVELS, ROUNDING_ERROR, Guards
from fma_passes.options import choice_option, limit_option, switch_option
from fma_passes.policy.plan import Plan
from fma_passes.remarks import Reason, Remark
from fma_passes.rewriting.splitting import split

# The bare product can overflow where the FMA did not, and inf - inf is NaN.
_NO_LONGER_TRUE = flag_set("nnan", "ninf")


@dataclass(frozen=True)
class SplitFma(RewritePattern):
    """fma(a, b, c)  =>  a*b + c, for an FMA or an `fmuladd`."""

    plan: Plan[Operation]
    pin: bool

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if kind_of(op) not in MULTIPLY_ADDS or self.plan.take(op) is None:
            return
        flags = flags_of(op) - _NO_LONGER_TRUE
        mul, add = split(op, flags - CONTRACT if self.pin else flags, rewriter)
        if self.pin:
            mul.attributes[PRECISE] = add.attributes[PRECISE] = UnitAttr()
        self.plan.rewrites.append(Remark(Reason.UNFUSED, op, replacement=add))


@dataclass(frozen=True, kw_only=True)
class UnfuseFmaPass(FloatPass):
    """Split math.fma into a multiply and an add or subtract."""

    name = "unfuse-fma"

    guard: str = choice_option(LEVELS, "known: keep an FMA that computes a rounding error; off")
    pin: bool = switch_option(
        "also drop `contract` and set `fma.precise`, so that nothing fuses the pair again"
    )
    limit: int | None = limit_option("split only the first so many FMAs")

    def _patterns(self, survey: Survey, plan: Plan[Operation]) -> list[RewritePattern]:
        return [SplitFma(plan, self.pin)]

    def _plan(self, survey: Survey) -> Plan[Operation]:
        permissions = self._permissions(survey)
        plan: Plan[Operation] = Plan(self.limit)
        guarded = Guards(survey, self.guard).rounding_error_fmas()
        for fma in survey.of_kind(*MULTIPLY_ADDS):
            refusal = permissions.refusal(CONTRACT, fma, None)
            if not refusal and fma in guarded:
                refusal = ROUNDING_ERROR.refusal(fma)
            if refusal:
                plan.refusals.append(refusal)
            else:
                plan.propose({fma: fma}, [fma], None)
        return plan

    def _variants(self) -> Iterator[Self]:
        for variant in super()._variants():
            yield from (variant, replace(variant, pin=True))
