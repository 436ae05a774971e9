"""Taking permission off the ops that a pass refused, so that no later compiler rewrites them."""

from dataclasses import dataclass
from typing import Any

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint

from fma_dialect.permission import flags_of
from fma_dialect.vocabulary import Flags, Kind, kind_of
from fma_passes.policy.plan import Plan
from fma_passes.rewriting.edits import drop_flags
from fma_passes.rewriting.splitting import split


def forbid(op: Operation, flags: Flags, rewriter: PatternRewriter) -> None:
    """Take these flags off `op`. An `fmuladd` is also split, since it fuses without any flag."""
    if kind_of(op) is Kind.FMULADD:
        split(op, flags_of(op) - flags, rewriter)
    else:
        drop_flags(op, flags, rewriter)


def write_directives(op: Operation, plan: Plan[Any], rewriter: PatternRewriter) -> None:
    """Append the directives that the plan has for `op` to the module that holds its function."""
    if not (directives := plan.directives.pop(op, None)):
        return
    holder = op
    while (parent := holder.parent_op()) and kind_of(parent) is not Kind.MODULE:
        holder = parent
    assert holder.parent is not None
    rewriter.insert(directives, InsertPoint.at_end(holder.parent))


@dataclass(frozen=True)
class WithdrawPermission(RewritePattern):
    """Matches an op that the policy refused, and takes off the flags that the policy names."""

    plan: Plan[Any]
    withdrawals: dict[Operation, Flags]

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if op in self.withdrawals:
            write_directives(op, self.plan, rewriter)
            forbid(op, self.withdrawals.pop(op), rewriter)
