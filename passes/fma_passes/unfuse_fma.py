"""`unfuse-fma`: split `math.fma` into a multiply and an add."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from fma_dialect import PRECISE
from fma_dialect.permission import CONTRACT, flag_set, flags_of
from fma_passes.analysis.sums import MULTIPLY_ADDS
from fma_passes.analysis.survey import Survey
from fma_passes.base import FloatPass
from fma_passes.guards import LEVELS, Guard, Guards
from fma_passes.options import choice_option, limit_option, switch_option
from fma_passes.policy.permissions import Permissions
from fma_passes.policy.plan import Plan
from fma_passes.remarks import Reason, Remark
from fma_passes.rewriting.pattern import PlannedPattern
from fma_passes.rewriting.splitting import split

# The bare product can overflow where the FMA did not, and inf - inf is NaN.
_NO_LONGER_TRUE = flag_set("nnan", "ninf")


class Split(NamedTuple):
    """How one FMA is to be split."""

    pin: bool
    keeps_a_flag: bool
    """`contract` stays on a pinned multiply, or its strict neighbours would look flagless."""


class SplitFma(PlannedPattern[Split]):
    """Matches an FMA or an `fmuladd`."""

    def __init__(self, plan: Plan[Split], permissions: Permissions) -> None:
        super().__init__(plan)
        self._permissions = permissions

    def still_holds(self, op: Operation, step: Split) -> bool:
        return self._permissions.refusal(CONTRACT, op, None) is None

    def rewrite(self, op: Operation, step: Split, rewriter: PatternRewriter) -> None:
        flags = flags_of(op) - _NO_LONGER_TRUE
        if step.pin:
            flags -= CONTRACT
        kept = flags_of(op) & CONTRACT if step.keeps_a_flag and not flags else flags
        mul, add = split(op, flags, rewriter, mul_flags=kept)
        if step.pin:
            mul.attributes[PRECISE] = add.attributes[PRECISE] = UnitAttr()
        self.remarks.append(Remark(Reason.UNFUSED, op, replacement=add))


@dataclass(frozen=True, kw_only=True)
class UnfuseFmaPass(FloatPass):
    """Split math.fma into a multiply and an add or subtract."""

    name = "unfuse-fma"

    guard: str = choice_option(LEVELS, "known: keep an FMA that computes a rounding error; off")
    pin: bool = switch_option(
        "also drop `contract` and set `fma.precise`, so that nothing fuses the pair again"
    )
    limit: int | None = limit_option("split only the first so many FMAs")

    def _plan(self, survey: Survey) -> SplitFma:
        permissions = self._permissions(survey)
        plan: Plan[Split] = Plan(self.limit)
        guarded = Guards(survey, self.guard).rounding_error_fmas()
        mixed = permissions.functions_with_strict_ops() if self.pin else set()
        for fma in survey.of_kind(*MULTIPLY_ADDS):
            refusal = permissions.refusal(CONTRACT, fma, None)
            if not refusal and fma in guarded:
                refusal = Guard.ROUNDING_ERROR.refusal(fma)
            if refusal:
                plan.refusals.append(refusal)
            else:
                plan.propose(fma, Split(self.pin, survey.function_of(fma) in mixed), [fma], None)
        return SplitFma(plan, permissions)

    def _variants(self) -> Iterator[Self]:
        for variant in super()._variants():
            yield from (variant, replace(variant, pin=True))
