"""`convert-fma-to-riscv`: lower `math.fma` and `math.rsqrt` for xDSL's RISC-V back end.

It also lowers the f64 negations that are left, for which xDSL would use the f32 instruction.
"""

import math
from dataclasses import dataclass

from xdsl.dialects import rv32
from xdsl.dialects.arith import ConstantOp
from xdsl.dialects.builtin import FloatAttr, UnrealizedConversionCastOp, f32, f64
from xdsl.dialects.riscv import ops as riscv
from xdsl.dialects.riscv.abstract_ops import RdRsRsRsFloatOperation
from xdsl.dialects.riscv.registers import Registers
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from fma_dialect.ir import FMA_OP, NEG, RSQRT, op_name
from fma_dialect.permission import has_rounding_mode
from fma_dialect.riscv import FNMAddDOp, FNMSubDOp, FSgnJNDOp, FSqrtDOp
from fma_passes.base import PlannedPass
from fma_passes.planning.constants import uniform_value
from fma_passes.planning.plan import Plan
from fma_passes.planning.signs import Signs
from fma_passes.planning.survey import Survey
from fma_passes.remarks import Reason, Remark
from fma_passes.rewriting.edits import erase_orphans, supplant
from fma_passes.rewriting.pattern import PlannedPattern

# By type, negated product and negated addend. x86 swaps the names `fnmadd` and `fnmsub`.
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


class LowerToRiscv(PlannedPattern[None]):
    """Matches a `math.fma`, a `math.rsqrt` or an f64 `arith.negf`."""

    def __init__(self, plan: Plan[None]) -> None:
        super().__init__(plan)
        self._signs = Signs()

    def rewrite(self, op: Operation, step: None, rewriter: PatternRewriter) -> None:
        name, (type_,), former_operands = op_name(op), op.result_types, list(op.operands)
        if op.parent is None:
            return
        new: list[Operation] = []

        def register(value: SSAValue) -> Operation:
            new.append(UnrealizedConversionCastOp.get([value], [Registers.UNALLOCATED_FLOAT]))
            return new[-1]

        if name == FMA_OP:
            (a, minus_a), (b, minus_b), (c, minus_c) = (self._unsigned(v, new) for v in op.operands)
            instruction = _INSTRUCTIONS[type_, minus_a != minus_b, minus_c]
            new.append(instruction(register(a), register(b), register(c)))
        elif name == RSQRT:
            new += _reciprocal_root(register(op.operands[0]), type_)
        else:
            source = register(op.operands[0])
            new.append(FSgnJNDOp(source, source))
        back = UnrealizedConversionCastOp.get(new[-1].results, [type_])
        for each in (*new, back):
            each.location = op.location
        rewriter.insert(new, InsertPoint.before(op))
        supplant(op, back, rewriter)
        erase_orphans(former_operands, rewriter)
        self.remarks.append(Remark(Reason.LOWERED, op, detail=name, replacement=back))

    def _unsigned(self, value: SSAValue, new: list[Operation]) -> tuple[SSAValue, bool]:
        root, negated = self._signs.strip(value)
        # xDSL loads an f64 -0.0 as the integer 0, so that sign goes into the instruction too.
        if (
            (number := uniform_value(root)) == 0
            and math.copysign(1, number) < 0
            and root.type == f64
        ):
            new.append(ConstantOp(FloatAttr(0.0, f64)))
            return new[-1].results[0], not negated
        return root, negated


def _reciprocal_root(source: Operation, type_: Attribute) -> list[Operation]:
    integer = rv32.LiOp(1)
    if type_ == f32:
        one, root = riscv.FCvtSWOp(integer), riscv.FSqrtSOp(source)
        return [integer, one, root, riscv.FDivSOp(one, root)]
    wide_one, wide_root = riscv.FCvtDWOp(integer), FSqrtDOp(source)
    return [integer, wide_one, wide_root, riscv.FDivDOp(wide_one, wide_root)]


@dataclass(frozen=True, kw_only=True)
class ConvertFmaToRiscvPass(PlannedPass):
    """Lower math.fma and math.rsqrt to RISC-V; run it before convert-arith-to-riscv."""

    name = "convert-fma-to-riscv"

    def _plan(self, survey: Survey) -> LowerToRiscv:
        plan: Plan[None] = Plan()
        for op in survey.named(FMA_OP, RSQRT):
            if has_rounding_mode(op):
                plan.refusals.append(Remark(Reason.ROUNDING_MODE, op))
            elif op.result_types[0] not in (f32, f64):
                detail = "only scalar f32 and f64 have an instruction; run unfuse-fma on the rest"
                plan.refusals.append(Remark(Reason.UNSUPPORTED, op, detail=detail))
            else:
                plan.steps[op] = None
        # Last, so that the FMAs have taken the negations that they can.
        plan.steps.update((op, None) for op in survey.named(NEG) if op.result_types[0] == f64)
        return LowerToRiscv(plan)
