"""`fuse-fma`: turn multiply and add into `math.fma`, removing as many multiplies as possible."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from xdsl.ir import Operation
from xdsl.pattern_rewriter import RewritePattern
from xdsl.utils.arg_spec import ArgSpec

from fma_dialect.vocabulary import meaning_of
from fma_passes.analysis.products import ProductMatcher
from fma_passes.analysis.survey import Survey
from fma_passes.base import FloatPass
from fma_passes.cost.host import native_target
from fma_passes.cost.targets import (
    AUTO_TARGET,
    GENERIC_TARGET,
    NATIVE_TARGET,
    Target,
    known_targets,
)
from fma_passes.guards import LEVELS
from fma_passes.options import check_choice, choice_option, limit_option, option, switch_option
from fma_passes.patterns import FMA_PATTERNS
from fma_passes.policy.barriers import is_barrier
from fma_passes.policy.function_targets import FunctionTargets
from fma_passes.policy.fusion import USES, FusionPlan, FusionPlanner
from fma_passes.policy.out_of_reach import out_of_reach
from fma_passes.policy.payoff import WHEN
from fma_passes.remarks import Reason, Remark
from fma_passes.rewriting.fmas import FmaBuilder

_NO_FMA_OP = "only protect-fma can keep StableHLO from fusing here; guard {}"


def _check_target(name: str, target: object) -> None:
    if not isinstance(target, Target):
        check_choice(name, target, (AUTO_TARGET, NATIVE_TARGET, GENERIC_TARGET, *known_targets()))


@dataclass(frozen=True, kw_only=True)
class FuseFmaPass(FloatPass):
    """Fuse multiplies into adds and subtracts, as math.fma."""

    name = "fuse-fma"

    uses: str = choice_option(
        USES, "all: the multiply must die; single: and have one user; any: it may live"
    )
    guard: str = choice_option(
        LEVELS,
        "known: refuse harmful idioms; products: and all a*b +/- c*d; "
        "decisions: known, and all that comparisons and integers need; off",
    )
    target: str | Target = option(
        AUTO_TARGET,
        "auto: each function's CPU; native, generic, nvptx, amdgpu or an LLVM CPU name",
        _check_target,
    )
    contractions: bool = switch_option(
        "also fuse the body of a linalg.generic that is a plain contraction"
    )
    limit: int | None = limit_option("fuse only the first so many products")
    when: str = choice_option(WHEN, "always; faster: only where the target gains from it")

    def _patterns(self, survey: Survey, plan: FusionPlan) -> list[RewritePattern]:
        products, fmas = ProductMatcher(), FmaBuilder(survey, plan)
        return [pattern(products, plan, fmas) for pattern in FMA_PATTERNS]

    def _plan(self, survey: Survey) -> FusionPlan:
        permissions = self._permissions(survey)
        named = FunctionTargets()
        target_of = named.target_of if self.target == AUTO_TARGET else self._one_target
        planner = FusionPlanner(
            permissions, self.uses, self.guard, self.contractions, self.limit, target_of, self.when
        )
        plan = planner.plan()
        plan.notes += named.remarks
        plan.notes += (
            Remark(Reason.NOT_HELD, add, detail=_NO_FMA_OP.format(objection.message))
            for add, objection in planner.guarded.items()
            if not meaning_of(add).floats.obeys_flags and not any(map(is_barrier, add.operands))
        )
        return plan

    def _one_target(self, _function: Operation) -> Target | None:
        if isinstance(self.target, Target):
            return self.target
        return native_target() if self.target == NATIVE_TARGET else known_targets().get(self.target)

    def _out_of_reach(self, survey: Survey) -> Iterator[Remark]:
        return out_of_reach(survey)

    def spec(self, *, include_default: bool = False) -> ArgSpec:
        spec = super().spec(include_default=include_default)
        if isinstance(self.target, Target):
            spec.parameters["target"] = (self.target.name,)
        return spec

    def _variants(self) -> Iterator[Self]:
        for variant in super()._variants():
            for contractions in (False, True):
                for uses in USES:
                    yield replace(variant, uses=uses, contractions=contractions)
