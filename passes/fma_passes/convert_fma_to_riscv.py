"""`convert-fma-to-riscv`: lower `math.fma` and `math.rsqrt` for xDSL's RISC-V back end.

It also lowers the f64 negations that are left, for which xDSL would use the f32 instruction.
Every instruction here computes one lane, so none goes where lanes are, or may later be, packed.
"""

import math
from dataclasses import dataclass

from xdsl.dialects import rv32
from xdsl.dialects.arith import ConstantOp
from xdsl.dialects.builtin import FloatAttr, UnrealizedConversionCastOp, f16, f32, f64
from xdsl.dialects.riscv import ops as riscv
from xdsl.dialects.riscv.abstract_ops import RdRsRsRsFloatOperation
from xdsl.dialects.riscv.registers import Registers
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint
from xdsl.utils.exceptions import PassFailedException

from fma_dialect.ir import FMA_OP, NEG, RSQRT, op_name
from fma_dialect.permission import has_rounding_mode
from fma_dialect.riscv import FNMAddDOp, FNMSubDOp, FSgnJNDOp, FSqrtDOp
from fma_passes.base import PlannedPass
from fma_passes.planning.constants import uniform_value
from fma_passes.planning.plan import Plan
from fma_passes.planning.signs import Signs, negation_of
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
_LOOPS_FIRST = "run convert-linalg-to-loops or convert-memref-stream-to-loops first"


class LowerToRiscv(PlannedPattern[str | None]):
    """Matches a `math.fma`, a `math.rsqrt` or an `arith.negf`. A step is an error, or None."""

    def __init__(self, plan: Plan[str | None]) -> None:
        super().__init__(plan)
        self._signs = Signs()

    def rewrite(self, op: Operation, step: str | None, rewriter: PatternRewriter) -> None:
        if step is not None:
            raise PassFailedException(step)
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


def _may_be_packed(op: Operation) -> bool:
    """Whether `op` is in a body whose arguments `memref-stream-legalize` would make vectors."""
    block = op.parent
    while block is not None and (owner := block.parent_op()) is not None:
        name = op_name(owner)
        is_body = name.startswith("linalg.") or name == "memref_stream.generic"
        if is_body and any(argument.type in (f16, f32) for argument in block.args):
            return True
        block = owner.parent
    return False


def _obstacle(op: Operation) -> str | None:
    """Why a scalar instruction cannot stand for `op`, and the way out."""
    # `memref-stream-legalize` packs an FMA's operands and leaves its result a scalar.
    for type_ in (*op.operand_types, *op.result_types):
        if type_ not in (f32, f64):
            way_out = "run unfuse-fma first" if op_name(op) == FMA_OP else "compute it on those"
            return f"the type is {type_}, and only scalar f32 and f64 are lowered; {way_out}"
    if _may_be_packed(op):
        return f"xDSL's Snitch lowering would pack several lanes in a register here; {_LOOPS_FIRST}"
    return None


def _goes_with_its_fmas(negation: Operation) -> bool:
    """Whether each user is an FMA that `unfuse-fma` would split into a plain subtraction."""
    return all(
        op_name(use.operation) == FMA_OP
        and [each for each in map(negation_of, use.operation.operands) if each] == [negation]
        and _obstacle(use.operation) is not None
        for use in negation.results[0].uses
    )


@dataclass(frozen=True, kw_only=True)
class ConvertFmaToRiscvPass(PlannedPass):
    """Lower math.fma and math.rsqrt to RISC-V; run it before convert-arith-to-riscv."""

    name = "convert-fma-to-riscv"

    def _plan(self, survey: Survey) -> LowerToRiscv:
        plan: Plan[str | None] = Plan()
        negations = {op: _obstacle(op) for op in survey.named(NEG)}
        # xDSL stops at an FMA that is left, but takes any negation for one f32. So that is an
        # error, and comes before any change.
        for op, obstacle in negations.items():
            if obstacle and not _goes_with_its_fmas(op):
                plan.steps[op] = f"xDSL would miscompile an {NEG}: {obstacle}"
        for op in survey.named(FMA_OP, RSQRT):
            if has_rounding_mode(op):
                plan.refusals.append(Remark(Reason.ROUNDING_MODE, op))
            elif obstacle := _obstacle(op):
                plan.refusals.append(Remark(Reason.UNSUPPORTED, op, detail=obstacle))
            else:
                plan.steps[op] = None
        # Last, so that the FMAs have taken the negations that they can.
        for op, obstacle in negations.items():
            if not obstacle and op.result_types[0] == f64:
                plan.steps[op] = None
        return LowerToRiscv(plan)
