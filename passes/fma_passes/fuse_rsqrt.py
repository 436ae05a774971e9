"""`fuse-rsqrt`: turn a division by a square root into `math.rsqrt`, where the square root dies."""

from dataclasses import dataclass

from xdsl.pattern_rewriter import RewritePattern

from fma_passes.analysis.survey import Survey
from fma_passes.base import FloatPass
from fma_passes.guards import LEVELS
from fma_passes.options import choice_option, limit_option
from fma_passes.patterns import FuseReciprocalPower, FuseReciprocalRoot
from fma_passes.policy.roots import RootPlan, plan_roots


@dataclass(frozen=True, kw_only=True)
class FuseRsqrtPass(FloatPass):
    """Turn 1/sqrt(x), y/sqrt(x) and powf(x, -0.5) into math.rsqrt."""

    name = "fuse-rsqrt"

    guard: str = choice_option(LEVELS, "decisions: keep all that comparisons and integers need")
    limit: int | None = limit_option("rewrite only the first so many square roots and powers")

    def _patterns(self, survey: Survey, plan: RootPlan) -> list[RewritePattern]:
        return [FuseReciprocalRoot(plan), FuseReciprocalPower(plan)]

    def _plan(self, survey: Survey) -> RootPlan:
        return plan_roots(self._permissions(survey), self.guard, self.limit)
