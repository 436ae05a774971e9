"""`fuse-fma`: turn multiply and add into `math.fma`, removing as many multiplies as possible."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint
from xdsl.utils.arg_spec import ArgSpec

from fma_dialect.permission import NO_SIGNED_ZEROS, common_flags, is_precise
from fma_dialect.vocabulary import Kind, kind_of, meaning_of
from fma_passes.analysis.products import Site, View, factors_of, trace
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
from fma_passes.policy.barriers import is_barrier
from fma_passes.policy.function_targets import FunctionTargets
from fma_passes.policy.fusion import USES, Fusion, FusionPlanner
from fma_passes.policy.out_of_reach import out_of_reach
from fma_passes.policy.payoff import WHEN
from fma_passes.policy.permissions import Permissions
from fma_passes.policy.plan import Plan
from fma_passes.policy.sites import site_refusal
from fma_passes.remarks import Reason, Remark
from fma_passes.rewriting.edits import (
    erase_orphans,
    float_op,
    is_unused,
    replace_keeping_result,
    swap_results,
)
from fma_passes.rewriting.fmas import FmaOperands
from fma_passes.rewriting.modifiers import Consumer
from fma_passes.rewriting.pattern import PlannedPattern

_NO_FMA_OP = "only protect-fma can keep StableHLO from fusing here; guard {}"


class FuseProduct(PlannedPattern[Fusion]):
    """Matches a multiply or an `fmuladd`, and fuses it into all its planned adds or none."""

    def __init__(self, plan: Plan[Fusion], permissions: Permissions) -> None:
        super().__init__(plan)
        self._permissions = permissions
        self._operands = FmaOperands(permissions.survey)
        for mul, fusion in plan.steps.items():
            for negate in {site.negates_product for site in fusion.sites}:
                self._operands.expect_factors(factors_of(mul), negate)
            for site in fusion.sites:
                self._operands.expect_addend(site.other, site.negates_other)

    def still_holds(self, op: Operation, step: Fusion) -> bool:
        product = trace(op)
        is_intact = set(step.sites) <= set(product.sites)
        if step.kills_multiply:
            is_intact &= product.dies_with(step.sites) and set(product.chain) <= set(step.chain)
        to_check = () if self.runs_alone else step.sites
        return is_intact and not any(site_refusal(self._permissions, op, s) for s in to_check)

    def rewrite(self, op: Operation, step: Fusion, rewriter: PatternRewriter) -> None:
        former_operands = list(op.operands)
        for site in step.sites:
            former_operands += site.add.operands
            self._fuse(op, site, rewriter)
        # If the multiply stays for another user, erase only the exact ops that led to these adds.
        links = set(former_operands)
        for link in reversed([op, *step.chain]):
            if (step.kills_multiply or not links.isdisjoint(link.results)) and is_unused(link):
                links.update(link.operands)
                former_operands += link.operands
                rewriter.erase(link)
        erase_orphans(former_operands, rewriter)

    def _fuse(self, mul: Operation, site: Site, rewriter: PatternRewriter) -> None:
        # a*b + c  =>  fma(a, b, c)
        # a*b - c  =>  fma(a, b, -c)
        # c - a*b  =>  fma(-a, b, c)
        add = site.add
        consumer = Consumer(add, common_flags((mul, add)), rewriter)
        view = View(site.view.absolute, site.negates_product, site.view.relayouts)
        a, b = self._operands.factors(factors_of(mul), view, consumer)
        c = self._operands.addend(site.other, site.negates_other, consumer)
        if kind_of(add) is Kind.REDUCE:
            a, b, c = self._all_lanes_but_the_last(a, b, c, consumer)
        fma = float_op(Kind.FMA, (a, b, c), consumer.flags, (mul, add))
        replace_keeping_result(add, fma, rewriter)
        self._permissions.survey.order[fma] = self._permissions.survey.order[add]
        if consumer.flags >= NO_SIGNED_ZEROS:
            self._take_outer_negation(fma, rewriter)
        self.remarks.append(Remark(Reason.FUSED, add, mul, replacement=fma))

    def _all_lanes_but_the_last(
        self, a: SSAValue, b: SSAValue, total: SSAValue, consumer: Consumer
    ) -> tuple[SSAValue, SSAValue, SSAValue]:
        """Fuse those into `total`, and return the operands of the last FMA."""
        # sum(c, a*b)  =>  fma(a[1], b[1], fma(a[0], b[0], c))
        assert isinstance(a.type, VectorType)
        *lanes, last = (
            [self._operands.lane(factor, position, consumer) for factor in (a, b)]
            for position in range(a.type.element_count())
        )
        for factors in lanes:
            fma = float_op(Kind.FMA, (*factors, total), consumer.flags, (consumer.user,))
            (total,) = consumer.rewriter.insert(fma, InsertPoint.before(consumer.user)).results
        return last[0], last[1], total

    def _take_outer_negation(self, fma: Operation, rewriter: PatternRewriter) -> None:
        outer = fma.results[0].get_user_of_unique_use()
        is_negation = outer is not None and kind_of(outer) is Kind.NEG and not is_precise(outer)
        if outer and is_negation and self._operands.absorb_negation(fma, rewriter):
            # The FMA now gives what the negation gave, and takes over its name.
            swap_results(outer, fma)
            rewriter.erase(outer, safe_erase=False)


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

    def _plan(self, survey: Survey) -> FuseProduct:
        permissions = self._permissions(survey)
        named = FunctionTargets()
        target_of = named.target_of if self.target == AUTO_TARGET else self._one_target
        planner = FusionPlanner(
            permissions, self.uses, self.guard, self.contractions, self.limit, target_of, self.when
        )
        pattern = FuseProduct(planner.plan(), permissions)
        pattern.remarks += named.remarks
        pattern.remarks += (
            Remark(Reason.NOT_HELD, add, detail=_NO_FMA_OP.format(guard))
            for add, guard in planner.guarded.items()
            if not meaning_of(add).floats.obeys_flags and not any(map(is_barrier, add.operands))
        )
        return pattern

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
