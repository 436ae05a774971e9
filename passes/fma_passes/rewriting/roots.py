"""Building the `rsqrt` that stands for a square root's quotients, or for a power."""

from collections.abc import Sequence

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from fma_dialect.ir import op_name
from fma_dialect.permission import common_flags, flag_set, flags_of
from fma_dialect.vocabulary import Kind
from fma_passes.analysis.constants import uniform_value
from fma_passes.remarks import Reason, Remark
from fma_passes.rewriting.edits import disputed_attributes, erase_orphans, float_op, replace_op

# With `arcp`, x86 estimates an rsqrt and returns NaN at 0.
_NEVER_ON_RSQRT = flag_set("arcp")


def replace_power(power: Operation, rewriter: PatternRewriter) -> Remark:
    base, exponent = power.operands
    rsqrt = float_op(Kind.RSQRT, [base], flags_of(power) - _NEVER_ON_RSQRT, (power,))
    replace_op(power, rsqrt, rewriter)
    erase_orphans([exponent], rewriter)
    return Remark(Reason.RSQRT, power, detail=op_name(rsqrt), replacement=rsqrt)


def replace_quotients(
    sqrt: Operation, divides: Sequence[Operation], rewriter: PatternRewriter
) -> list[Remark]:
    """Rewrite all the divides by `sqrt` with one `rsqrt`, and erase the root."""
    numerators = [divide.operands[0] for divide in divides]
    reciprocals = [divide for divide in divides if uniform_value(divide.operands[0]) == 1]
    flags = common_flags((sqrt, *divides)) - _NEVER_ON_RSQRT
    disputed = disputed_attributes((sqrt, *divides))
    rsqrt = float_op(Kind.RSQRT, sqrt.operands, flags, (sqrt, *reciprocals), without=disputed)
    if not reciprocals:
        rsqrt.results[0].name_hint = "rsqrt"
    # It stands where the square root stood, so that no loop repeats it.
    rewriter.insert(rsqrt, InsertPoint.before(sqrt))
    remarks = []
    for divide in divides:
        new = _quotient(divide, sqrt, rsqrt)
        replace_op(divide, new, rewriter)
        remarks.append(Remark(Reason.RSQRT, divide, sqrt, None, op_name(rsqrt), new))
    rewriter.erase(sqrt)
    erase_orphans(numerators, rewriter)
    return remarks


def _quotient(divide: Operation, sqrt: Operation, rsqrt: Operation) -> Operation:
    numerator, flags = divide.operands[0], common_flags((sqrt, divide))
    if uniform_value(numerator) == 1:
        # 1/sqrt(x)  =>  rsqrt(x)
        return rsqrt
    if uniform_value(numerator) == -1:
        # -1/sqrt(x)  =>  -rsqrt(x)
        return float_op(Kind.NEG, rsqrt.results, flags, (divide,))
    # y/sqrt(x)  =>  y * rsqrt(x)
    return float_op(Kind.MUL, (numerator, *rsqrt.results), flags, (divide,))
