"""Running a pass's patterns under a rewriter that they share with other patterns.

A plan is true only of the IR that it was made from. xDSL's walker sweeps the IR until nothing
changes, and makes one `PatternRewriter` for each sweep. So a pass plans once in each sweep, and
listens to that rewriter. Once another pattern has changed anything, it waits for the next sweep.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from fma_passes.policy.plan import Plan


class Replanning(RewritePattern):
    """A pass as one pattern, whose plan follows the changes that other patterns make."""

    def __init__(self, prepare: Callable[[int], tuple[Plan[Any], RewritePattern]]) -> None:
        """`prepare` is told how many rewrites are done, since those count towards a limit."""
        self._prepare = prepare
        self._plan: Plan[Any] = Plan()
        self._patterns: RewritePattern | None = None
        """The patterns that carry out the plan, or None while the plan is stale."""
        self._rewriter: PatternRewriter | None = None
        self._ties: dict[Operation, list[list[Operation]]] = {}
        self._offered: dict[Operation, None] = {}
        self._done = 0
        self._is_rewriting = self._has_rewritten = self._was_interrupted = False

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if rewriter is not self._rewriter:
            self._start_sweep(rewriter)
        self._offered[op] = None
        if not self._apply([op], rewriter) or self._has_rewritten:
            return
        self._has_rewritten = True
        # Another pattern may answer each of our rewrites, as one that lowers FMAs does. A sweep
        # for each rewrite would take quadratic time, so we do not give it a second chance.
        if self._was_interrupted:
            planned = (*self._plan.steps, *self._plan.withdrawals())
            self._apply([each for each in planned if each in self._offered], rewriter)

    def _start_sweep(self, rewriter: PatternRewriter) -> None:
        self._rewriter, self._has_rewritten = rewriter, False
        rewriter.operation_insertion_handler.append(self._hear_of_change)
        rewriter.operation_removal_handler.append(self._hear_of_change)
        rewriter.operation_modification_handler.append(self._hear_of_change)
        self._done += self._plan.count_done()
        self._plan, self._patterns = self._prepare(self._done)
        self._ties = defaultdict(list)
        for group in map(list, self._plan.ties):
            for op in group:
                self._ties[op].append(group)

    def _hear_of_change(self, _op: Operation) -> None:
        if not self._is_rewriting:
            self._patterns = None
            self._was_interrupted |= self._has_rewritten

    def _apply(self, ops: Iterable[Operation], rewriter: PatternRewriter) -> bool:
        """Rewrite these ops, and all that are tied to them. Returns whether anything changed."""
        if self._patterns is None:
            return False
        pending, had_acted, has_acted = list(ops), rewriter.has_done_action, False
        self._is_rewriting = True
        for op in pending:
            if op.parent is None:
                continue
            rewriter.has_done_action = False  # The applier stops at the first pattern that sets it.
            self._patterns.match_and_rewrite(op, rewriter)
            if rewriter.has_done_action:
                has_acted = True
                for group in self._ties.pop(op, ()):
                    pending += group
                    group.clear()
        self._is_rewriting = False
        rewriter.has_done_action = had_acted or has_acted
        return has_acted
