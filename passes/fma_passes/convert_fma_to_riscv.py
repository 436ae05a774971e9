"""`convert-fma-to-riscv`: lower `math.fma` and `math.rsqrt` for xDSL's RISC-V back end.

It also lowers the f64 negations that are left, for which xDSL would use the f32 instruction.
Every instruction here computes one lane, so none goes where lanes are, or may later be, packed.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.dialects import rv32
from xdsl.dialects.arith import ConstantOp
from xdsl.dialects.builtin import FloatAttr, UnrealizedConversionCastOp, f16, f32, f64
from xdsl.dialects.riscv import ops as riscv
from xdsl.dialects.riscv.abstract_ops import RdRsRsRsFloatOperation
from xdsl.dialects.riscv.registers import Registers
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriterListener, RewritePattern
from xdsl.rewriter import InsertPoint
from xdsl.utils.exceptions import PassFailedException

from fma_dialect.ir import op_name
from fma_dialect.permission import has_rounding_mode
from fma_dialect.riscv import FNMAddDOp, FNMSubDOp, FSgnJNDOp, FSqrtDOp
from fma_dialect.vocabulary import Kind, is_in_arith, kind_of
from fma_passes.analysis.constants import uniform_value
from fma_passes.analysis.signs import Signs, under_negation
from fma_passes.analysis.survey import Survey
from fma_passes.base import PlannedPass
from fma_passes.policy.plan import Plan
from fma_passes.remarks import Reason, Refusal, Remark
from fma_passes.rewriting.edits import Replacements, erase_orphans

# The key is the type, whether the product is negated, and whether the addend is. On x86 the names
# `fnmadd` and `fnmsub` are the other way round.
_INSTRUCTIONS: dict[tuple[Attribute, bool, bool], type[RdRsRsRsFloatOperation]] = {
    (f32, False, False): riscv.FMAddSOp,
    (f32, False, True): riscv.FMSubSOp,
    (f32, True, False): riscv.FNMSubSOp,
    (f32, True, True): riscv.FNMAddSOp,
    (f64, False, False): riscv.FMAddDOp,
    (f64, False, True): riscv.FMSubDOp,
    (f64, True, False): FNMSubDOp,
    (f64, True, True): FNMAddDOp,
}
_LOOPS_FIRST = "run convert-linalg-to-loops or convert-memref-stream-to-loops first"


class RiscvOperands(NamedTuple):
    """What one op's instruction will read, or why it has none."""

    unsigned: tuple[tuple[SSAValue, bool], ...]
    """Each operand without its negations, and whether their number is odd."""
    error: str | None = None


class LowerToRiscv(RewritePattern):
    """Replaces a `math.fma`, a `math.rsqrt` or an `arith.negf` by RISC-V instructions."""

    def __init__(self, plan: Plan[RiscvOperands]) -> None:
        self._plan, self._replacements = plan, Replacements()

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if (step := self._plan.take(op)) is None:
            return
        if step.error:
            raise PassFailedException(step.error)
        kind, (type_,), former_operands = kind_of(op), op.result_types, list(op.operands)
        new: list[Operation] = []

        def register(value: SSAValue) -> Operation:
            new.append(UnrealizedConversionCastOp.get([value], [Registers.UNALLOCATED_FLOAT]))
            return new[-1]

        if kind is Kind.FMA:
            (a, minus_a), (b, minus_b), (c, minus_c) = (
                _without_minus_zero(self._replacements.current(value), negated, new)
                for value, negated in step.unsigned
            )
            instruction = _INSTRUCTIONS[type_, minus_a != minus_b, minus_c]
            new.append(instruction(register(a), register(b), register(c)))
        elif kind is Kind.RSQRT:
            new += _reciprocal_root(register(op.operands[0]), type_)
        else:
            source = register(op.operands[0])
            new.append(FSgnJNDOp(source, source))
        back = UnrealizedConversionCastOp.get(new[-1].results, [type_])
        for each in (*new, back):
            each.location = op.location
        rewriter.insert(new, InsertPoint.before(op))
        self._replacements.replace(op, back, rewriter)
        erase_orphans(former_operands, rewriter)
        remark = Remark(Reason.LOWERED, op, detail=op_name(op), replacement=back)
        self._plan.rewrites.append(remark)


def _without_minus_zero(
    value: SSAValue, negated: bool, new: list[Operation]
) -> tuple[SSAValue, bool]:
    """Turn an f64 -0.0 into a negated 0.0, because xDSL would load it as the integer 0."""
    number = uniform_value(value)
    if number == 0 and math.copysign(1, number) < 0 and value.type == f64:
        new.append(ConstantOp(FloatAttr(0.0, f64)))
        return new[-1].results[0], not negated
    return value, negated


def _reciprocal_root(source: Operation, type_: Attribute) -> list[Operation]:
    integer = rv32.LiOp(1)
    if type_ == f32:
        one, root = riscv.FCvtSWOp(integer), riscv.FSqrtSOp(source)
        return [integer, one, root, riscv.FDivSOp(one, root)]
    wide_one, wide_root = riscv.FCvtDWOp(integer), FSqrtDOp(source)
    return [integer, wide_one, wide_root, riscv.FDivDOp(wide_one, wide_root)]


def _may_be_packed(op: Operation) -> bool:
    """Whether `op` is in a body whose arguments `memref-stream-legalize` would make vectors."""
    block = op.parent
    while block is not None and (owner := block.parent_op()) is not None:
        is_body = kind_of(owner) in (Kind.ELEMENTWISE, Kind.NAMED)
        if is_body and any(argument.type in (f16, f32) for argument in block.args):
            return True
        block = owner.parent
    return False


def _obstacle(op: Operation) -> str | None:
    """Why a scalar instruction cannot stand for `op`, and the way out."""
    # `memref-stream-legalize` packs an FMA's operands and leaves its result a scalar.
    for type_ in (*op.operand_types, *op.result_types):
        if type_ not in (f32, f64):
            way_out = "run unfuse-fma first" if kind_of(op) is Kind.FMA else "compute it on those"
            return f"the type is {type_}, and only scalar f32 and f64 are lowered; {way_out}"
    if _may_be_packed(op):
        return f"xDSL's Snitch lowering would pack several lanes in a register here; {_LOOPS_FIRST}"
    return None


def _goes_with_its_fmas(negation: Operation) -> bool:
    """Whether each user is an FMA that `unfuse-fma` would split into a plain subtraction."""
    return all(
        kind_of(use.operation) is Kind.FMA
        and list(filter(under_negation, use.operation.operands)) == list(negation.results)
        and _obstacle(use.operation) is not None
        for use in negation.results[0].uses
    )


def _absorbed_negations(survey: Survey, lowered: Iterable[Operation]) -> set[Operation]:
    """Return the lowered FMAs, with the negations that only they read and so absorb."""
    absorbing = {op for op in lowered if kind_of(op) is Kind.FMA}
    for op in reversed(survey.of_kind(Kind.NEG, Kind.SUB, Kind.MUL)):
        (result,) = op.results
        users = {use.operation for use in result.uses}
        if under_negation(result) and users and users <= absorbing:
            absorbing.add(op)
    return absorbing


@dataclass(frozen=True, kw_only=True)
class ConvertFmaToRiscvPass(PlannedPass):
    """Lower math.fma and math.rsqrt to RISC-V; run it before convert-arith-to-riscv."""

    name = "convert-fma-to-riscv"

    def _patterns(self, survey: Survey, plan: Plan[RiscvOperands]) -> list[RewritePattern]:
        return [LowerToRiscv(plan)]

    def _rewrite(
        self, survey: Survey, plan: Plan[RiscvOperands], listener: PatternRewriterListener
    ) -> bool:
        # Failing before any change leaves the module as it was.
        if error := next((step.error for step in plan.steps.values() if step.error), None):
            raise PassFailedException(error)
        return super()._rewrite(survey, plan, listener)

    def _plan(self, survey: Survey) -> Plan[RiscvOperands]:
        plan: Plan[RiscvOperands] = Plan()
        signs = Signs()

        def lower(op: Operation, error: str | None = None) -> None:
            plan.steps[op] = RiscvOperands(tuple(map(signs.strip, op.operands)), error)

        for op in filter(is_in_arith, survey.of_kind(Kind.FMA, Kind.RSQRT)):
            if has_rounding_mode(op):
                plan.refusals.append(Refusal(Reason.ROUNDING_MODE, op))
            elif obstacle := _obstacle(op):
                plan.refusals.append(Refusal(Reason.UNSUPPORTED, op, detail=obstacle))
            else:
                lower(op)
        absorbed = _absorbed_negations(survey, plan.steps)
        for op in filter(is_in_arith, survey.of_kind(Kind.NEG)):
            # xDSL stops at an FMA that is left, but takes any negation for one f32.
            if (obstacle := _obstacle(op)) and not _goes_with_its_fmas(op):
                lower(op, f"xDSL would miscompile an {op_name(op)}: {obstacle}")
            elif not obstacle and op.result_types[0] == f64 and op not in absorbed:
                lower(op)
        return plan
