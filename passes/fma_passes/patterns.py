"""The identities of `fuse-fma` and `fuse-rsqrt`, as one rewrite pattern each.

    %p = arith.mulf %a, %b
    %r = arith.addf %p, %c        =>        %r = math.fma %a, %b, %c

A pattern matches at the op that it replaces, checks the uses of the multiply or the root, asks the
policy, and builds the new op through the rewriter. The policy has put all its answers into a `Plan`
before any pattern runs, because the guards and the choice among products need to see more than one
op. So a pattern only looks its answer up, and the reasons for a refusal are in `policy/`.
"""

from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from fma_dialect.vocabulary import Kind, defined_by, kind_of, sums_lanes
from fma_passes.analysis.constants import uniform_value
from fma_passes.analysis.products import Match, ProductMatcher
from fma_passes.policy.fusion import FusionPlan
from fma_passes.policy.roots import RootPlan, divides_by
from fma_passes.rewriting.fmas import FmaBuilder
from fma_passes.rewriting.roots import replace_power, replace_quotients


@dataclass(frozen=True)
class FmaPattern(RewritePattern):
    """The part that the patterns for an FMA share: finding a product that may be fused."""

    products: ProductMatcher
    plan: FusionPlan
    fmas: FmaBuilder

    def fusable_product(self, add: Operation, side: int) -> Match | None:
        """The product that is the add's left (0) or right (1) operand, if it is to be fused."""
        for match in self.products.at(add, side):
            # An FMA saves nothing while another use keeps the multiply alive.
            if match.product.other_users and not self.plan.may_keep_multiplies:
                continue
            if self.plan.allows(match):
                return match
        return None


class FuseMulAdd(FmaPattern):
    """a*b + c  =>  fma(a, b, c), with the product on either side."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if kind_of(op) is not Kind.ADD:
            return
        if product := self.fusable_product(op, 0) or self.fusable_product(op, 1):
            self.fmas.replace(op, product, rewriter)


class FuseMulSub(FmaPattern):
    """a*b - c  =>  fma(a, b, -c)"""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if kind_of(op) is Kind.SUB and (product := self.fusable_product(op, 0)):
            self.fmas.replace(op, product, rewriter, negate_addend=True)


class FuseSubMul(FmaPattern):
    """c - a*b  =>  fma(-a, b, c)"""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if kind_of(op) is Kind.SUB and (product := self.fusable_product(op, 1)):
            self.fmas.replace(op, product, rewriter, negate_product=True)


class FuseMulAddIntrinsic(FmaPattern):
    """fmuladd(a, b, c)  =>  fma(a, b, c). LLVM's `fmuladd` is its own multiply and add."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if kind_of(op) is Kind.FMULADD and (product := self.fusable_product(op, 0)):
            self.fmas.replace(op, product, rewriter)


class FuseSumOfLanes(FmaPattern):
    """c + sum(a*b)  =>  fma(a[1], b[1], fma(a[0], b[0], c)), for the lanes of a vector."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if kind_of(op) is not Kind.REDUCE or not sums_lanes(op):
            return
        if product := self.fusable_product(op, 1):
            self.fmas.replace(op, product, rewriter)


FMA_PATTERNS = (FuseMulAdd, FuseMulSub, FuseSubMul, FuseMulAddIntrinsic, FuseSumOfLanes)


@dataclass(frozen=True)
class FuseReciprocalRoot(RewritePattern):
    """1/sqrt(x)  =>  rsqrt(x), and y/sqrt(x)  =>  y * rsqrt(x)"""

    plan: RootPlan

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if kind_of(op) is not Kind.DIV or not (sqrt := defined_by(op.operands[1], Kind.SQRT)):
            return
        if (divides := self.plan.take(op)) is None:
            return
        # The root must die, so all its users are rewritten together, and each must divide by it.
        users = {use.operation for use in sqrt.results[0].uses}
        if users == set(divides) and all(divides_by(user, sqrt) for user in users):
            self.plan.rewrites += replace_quotients(sqrt, divides, rewriter)


@dataclass(frozen=True)
class FuseReciprocalPower(RewritePattern):
    """powf(x, -0.5)  =>  rsqrt(x)"""

    plan: RootPlan

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if kind_of(op) is Kind.POW and uniform_value(op.operands[1]) == -0.5 and self.plan.take(op):
            self.plan.rewrites.append(replace_power(op, rewriter))
