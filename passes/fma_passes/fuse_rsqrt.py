"""`fuse-rsqrt`: turn a division by a square root into `math.rsqrt`, where the square root dies."""

from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from fma_dialect.ir import op_name
from fma_dialect.permission import common_flags, flag_set
from fma_dialect.vocabulary import Kind, kind_of
from fma_passes.analysis.constants import uniform_value
from fma_passes.analysis.survey import Survey
from fma_passes.base import FloatPass
from fma_passes.guards import LEVELS
from fma_passes.options import choice_option, limit_option
from fma_passes.policy.permissions import Permissions
from fma_passes.policy.roots import decide_root, plan_roots
from fma_passes.remarks import Reason, Remark
from fma_passes.rewriting.edits import erase_orphans, float_op, replace_keeping_result
from fma_passes.rewriting.pattern import PlannedPattern

# With `arcp`, x86 estimates an rsqrt and returns NaN at 0.
_NEVER_ON_RSQRT = flag_set("arcp")


class FuseRoot(PlannedPattern[tuple[Operation, ...]]):
    """Matches a `math.sqrt` or a `math.powf`."""

    def __init__(self, permissions: Permissions, guard: str, limit: int | None) -> None:
        super().__init__(plan_roots(permissions, guard, limit))
        self._permissions = permissions

    def still_holds(self, op: Operation, step: tuple[Operation, ...]) -> bool:
        return decide_root(op, self._permissions)[0] == step

    def rewrite(
        self, op: Operation, step: tuple[Operation, ...], rewriter: PatternRewriter
    ) -> None:
        former_operands = [operand for each in step for operand in each.operands]
        flags = common_flags((op, *step)) - _NEVER_ON_RSQRT
        if kind_of(op) is Kind.POW:
            # powf(x, -0.5)  =>  rsqrt(x)
            rsqrt = float_op(Kind.RSQRT, op.operands[:1], flags, (op,))
            replace_keeping_result(op, rsqrt, rewriter)
            self.remarks.append(Remark(Reason.RSQRT, op, detail=op_name(rsqrt), replacement=rsqrt))
        else:
            reciprocals = [divide for divide in step if uniform_value(divide.operands[0]) == 1]
            rsqrt = float_op(Kind.RSQRT, op.operands, flags, (op, *reciprocals))
            # It stands where the square root stood, so that no loop repeats it.
            if reciprocals:
                replace_keeping_result(reciprocals[0], rsqrt, rewriter, at=op)
            else:
                rsqrt.results[0].name_hint = "rsqrt"
                rewriter.insert(rsqrt, InsertPoint.before(op))
            for divide in step:
                new = rsqrt if divide.parent is None else _replace(rsqrt, op, divide, rewriter)
                self.remarks.append(Remark(Reason.RSQRT, divide, op, None, op_name(rsqrt), new))
            rewriter.erase(op)
        erase_orphans(former_operands, rewriter)


def _replace(
    rsqrt: Operation, sqrt: Operation, divide: Operation, rewriter: PatternRewriter
) -> Operation:
    numerator, flags = divide.operands[0], common_flags((sqrt, divide))
    if uniform_value(numerator) == 1:
        # 1/sqrt(x)  =>  rsqrt(x)
        rewriter.replace(divide, [], rsqrt.results)
        return rsqrt
    if uniform_value(numerator) == -1:
        # -1/sqrt(x)  =>  -rsqrt(x)
        new = float_op(Kind.NEG, rsqrt.results, flags, (divide,))
    else:
        # y/sqrt(x)  =>  y * rsqrt(x)
        new = float_op(Kind.MUL, (numerator, *rsqrt.results), flags, (divide,))
    replace_keeping_result(divide, new, rewriter)
    return new


@dataclass(frozen=True, kw_only=True)
class FuseRsqrtPass(FloatPass):
    """Turn 1/sqrt(x), y/sqrt(x) and powf(x, -0.5) into math.rsqrt."""

    name = "fuse-rsqrt"

    guard: str = choice_option(LEVELS, "decisions: keep all that comparisons and integers need")
    limit: int | None = limit_option("rewrite only the first so many square roots and powers")

    def _plan(self, survey: Survey) -> FuseRoot:
        return FuseRoot(self._permissions(survey), self.guard, self.limit)
