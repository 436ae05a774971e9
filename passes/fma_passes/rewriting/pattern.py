"""The pattern that carries out a plan."""

from abc import ABC, abstractmethod
from typing import Generic

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
)
from xdsl.rewriter import InsertPoint

from fma_dialect.ir import walk
from fma_dialect.permission import flags_of
from fma_dialect.vocabulary import Flags, Kind, kind_of
from fma_passes.policy.plan import Plan, Step
from fma_passes.rewriting.edits import drop_flags
from fma_passes.rewriting.splitting import split


def forbid(op: Operation, flags: Flags, rewriter: PatternRewriter) -> None:
    """Leave `op` so that LLVM will not do to it what these flags permit."""
    if kind_of(op) is Kind.FMULADD:
        split(op, flags_of(op) - flags, rewriter)
    else:
        drop_flags(op, flags, rewriter)


class PlannedPattern(RewritePattern, ABC, Generic[Step]):
    """Takes each of a plan's steps at its op, and takes the flags off the refused ops."""

    def __init__(self, plan: Plan[Step]) -> None:
        self.plan = plan
        self.remarks = list(plan.refusals)
        self._steps = dict(plan.steps)
        self._withdrawals = plan.withdrawals()
        self.runs_alone = False
        """Whether it is the only pattern, so that permissions need no second check."""

    def still_holds(self, op: Operation, step: Step) -> bool:
        """Other patterns may have changed uses or permissions since the plan was made."""
        return True

    @abstractmethod
    def rewrite(self, op: Operation, step: Step, rewriter: PatternRewriter) -> None: ...

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if op in self._steps:
            if self.still_holds(op, step := self._steps.pop(op)):
                self.rewrite(op, step, rewriter)
        elif op in self._withdrawals:
            forbid(op, self._withdrawals.pop(op), rewriter)

    def carry_out(self, module: ModuleOp) -> bool:
        """Returns whether anything changed."""
        if not self._steps and not self._withdrawals:
            return False
        self.runs_alone = True
        # A new op never has a step of its own, so one visit to each planned op is enough.
        planned = [op for op in walk(module) if op in self._steps or op in self._withdrawals]
        changed = False
        for op in planned:
            if op is module:  # It may carry an opt-out.
                rewriter = PatternRewriter(InsertPoint.at_start(module.body.blocks[0]))
            elif op.parent is not None:
                rewriter = PatternRewriter(op)
            else:
                continue  # An earlier step has erased it.
            self.match_and_rewrite(op, rewriter)
            changed |= rewriter.has_done_action
        return changed
