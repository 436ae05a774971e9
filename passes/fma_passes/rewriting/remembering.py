"""Keeping `assume=auto` from changing its mind when a function loses its last flag.

    func @f(...) {                                func @f(...) attributes {fp.had_flags} {
      %s = addf %p, %c fastmath<contract>   =>      %s = addf %p, %c
      %m = mulf %a, %b                              %m = mulf %a, %b

The flag on %s showed that the producer withheld `contract` from %m. Once a guard has taken that
flag off, only the attribute tells the next pass so.
"""

from dataclasses import dataclass

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from fma_dialect.permission import HAD_FLAGS, flags_of
from fma_passes.analysis.survey import Survey
from fma_passes.policy.permissions import (
    functions_that_flags_decide,
    is_open_to_auto,
    ops_with_flags,
)


def remember_flags(survey: Survey) -> bool:
    """Mark a surveyed function that had flags, if it needs the mark. Returns whether it did."""
    if is_needed := is_open_to_auto(survey):
        survey.root.attributes[HAD_FLAGS] = UnitAttr()
    return is_needed


def remembering_flags(survey: Survey, patterns: list[RewritePattern]) -> list[RewritePattern]:
    """Wrap the patterns so that they mark each function from which they take the last flag."""
    flagged = ops_with_flags(survey)
    at_risk = functions_that_flags_decide(survey) & flagged.keys() if flagged else set()
    watched = {function: flagged[function] for function in at_risk}
    return [_Remembering(each, survey, watched) for each in patterns] if watched else patterns


@dataclass(frozen=True)
class _Remembering(RewritePattern):
    """Runs a pattern, and marks the function if that took its last flag.

    The mark is set at once, because another pass's pattern may be the next to see the function.
    """

    pattern: RewritePattern
    survey: Survey
    flagged: dict[Operation, list[Operation]]
    """For each function, the ops that may still have flags."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        block = op.parent
        self.pattern.match_and_rewrite(op, rewriter)
        if rewriter.has_done_action and (scope := self.survey.scopes.get(block)):
            self._look_for_a_flag(scope.function, rewriter)

    def _look_for_a_flag(self, function: Operation, rewriter: PatternRewriter) -> None:
        if not (flagged := self.flagged.get(function)):
            return
        while flagged and (flagged[-1].parent is None or not flags_of(flagged[-1])):
            flagged.pop()
        if not flagged:
            # Only new ops can have flags now. No pattern rewrites those, so this search is rare.
            survey = Survey(function)
            flagged += ops_with_flags(survey).get(function, ())
            if not flagged and remember_flags(survey):
                rewriter.notify_op_modified(function)
