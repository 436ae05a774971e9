"""`fuse-fma`: turn multiply and add into `math.fma`, removing as many multiplies as possible."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from xdsl.dialects.math import FmaOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.utils.arg_spec import ArgSpec

from fma_dialect.ir import operands_of
from fma_dialect.permission import common_flags
from fma_passes.base import FloatPass
from fma_passes.options import check_choice, check_limit, check_switch, option
from fma_passes.planning.fusion import USES, Fusion, FusionPlanner, site_refusal
from fma_passes.planning.guards import LEVELS
from fma_passes.planning.out_of_reach import out_of_reach
from fma_passes.planning.plan import Plan
from fma_passes.planning.products import Site, View, trace
from fma_passes.planning.rules import Rules
from fma_passes.planning.survey import Survey
from fma_passes.planning.targets import GENERIC_TARGET, Target, known_targets
from fma_passes.remarks import Reason, Remark
from fma_passes.rewriting.edits import discard, erase_orphans, float_op, is_unused, supplant
from fma_passes.rewriting.fmas import FmaOperands
from fma_passes.rewriting.modifiers import Need
from fma_passes.rewriting.pattern import PlannedPattern


class FuseProduct(PlannedPattern[Fusion]):
    """Matches a multiply, and fuses it into all of its planned adds or into none."""

    def __init__(self, plan: Plan[Fusion], rules: Rules) -> None:
        super().__init__(plan)
        self._rules = rules
        self._operands = FmaOperands(rules.survey)
        for mul, fusion in plan.steps.items():
            for negate in {site.negates_product for site in fusion.sites}:
                self._operands.expect_factors(operands_of(mul), negate)
            for site in fusion.sites:
                self._operands.expect_addend(site.other, site.negates_other)

    def still_holds(self, op: Operation, step: Fusion) -> bool:
        product = trace(op)
        is_intact = set(step.sites) <= set(product.sites)
        if step.kills_multiply:
            is_intact &= product.dies_with(step.sites) and set(product.chain) <= set(step.chain)
        return is_intact and not any(site_refusal(self._rules, op, site) for site in step.sites)

    def rewrite(self, op: Operation, step: Fusion, rewriter: PatternRewriter) -> None:
        former_operands = list(operands_of(op))
        for site in step.sites:
            former_operands += operands_of(site.add)
            self._fuse(op, site, rewriter)
        # Of a product that lives on, only the links to the fused adds go.
        links = set(former_operands)
        for link in reversed([op, *step.chain]):
            if (step.kills_multiply or not links.isdisjoint(link.results)) and is_unused(link):
                links.update(link.operands)
                discard(link, rewriter)
        erase_orphans(former_operands, rewriter)

    def _fuse(self, mul: Operation, site: Site, rewriter: PatternRewriter) -> None:
        # a*b + c  =>  fma(a, b, c)
        # a*b - c  =>  fma(a, b, -c)
        # c - a*b  =>  fma(-a, b, c)
        add = site.add
        need = Need(add, common_flags((mul, add)), rewriter)
        view = View(site.view.absolute, site.negates_product, site.view.relayouts)
        a, b = self._operands.factors(operands_of(mul), view, need)
        c = self._operands.addend(site.other, site.negates_other, need)
        fma = float_op(FmaOp, (a, b, c), need.flags, (mul, add))
        supplant(add, fma, rewriter)
        self.remarks.append(Remark(Reason.FUSED, add, mul, replacement=fma))


@dataclass(frozen=True, kw_only=True)
class FuseFmaPass(FloatPass):
    """Fuse multiplies into adds and subtracts, as math.fma."""

    name = "fuse-fma"

    uses: str = option(
        "all", "all: the multiply must die; single: and have one user; any: it may live"
    )
    guard: str = option("known", "known: refuse harmful idioms; products: and all a*b - c*d; off")
    target: str | Target = option(GENERIC_TARGET, "an LLVM CPU name, nvptx or amdgpu, for speed")
    contractions: bool = option(
        False, "also fuse the body of a linalg.generic that is a plain contraction"
    )
    limit: int | None = option(None, "fuse only the first so many products")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("uses", self.uses, USES)
        check_choice("guard", self.guard, LEVELS)
        if not isinstance(self.target, Target):
            check_choice("target", self.target, (GENERIC_TARGET, *known_targets()))
        check_switch("contractions", self.contractions)
        check_limit(self.limit)

    def _plan(self, survey: Survey) -> FuseProduct:
        rules = self._rules(survey)
        target = (
            self.target if isinstance(self.target, Target) else known_targets().get(self.target)
        )
        planner = FusionPlanner(rules, self.uses, self.guard, self.contractions, self.limit, target)
        return FuseProduct(planner.plan(), rules)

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
