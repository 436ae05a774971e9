"""Fuse, and guard, in a dialect that fma-opt has never heard of."""

from xdsl.context import Context
from xdsl.dialects.builtin import AnyFloat, Builtin
from xdsl.dialects.func import Func
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def
from xdsl.parser import Parser

from fma_dialect import describe
from fma_passes import FuseFmaPass


class NpuOp(IRDLOperation):
    result = result_def(AnyFloat)
    assembly_format = "operands attr-dict `:` functional-type(operands, results)"


@irdl_op_definition
class MulOp(NpuOp):
    name = "npu.mul"
    a = operand_def(AnyFloat)
    b = operand_def(AnyFloat)


@irdl_op_definition
class SubOp(NpuOp):
    name = "npu.sub"
    a = operand_def(AnyFloat)
    b = operand_def(AnyFloat)


@irdl_op_definition
class MadOp(NpuOp):
    name = "npu.mad"
    a = operand_def(AnyFloat)
    b = operand_def(AnyFloat)
    c = operand_def(AnyFloat)


@irdl_op_definition
class RootOp(NpuOp):
    name = "npu.root"
    a = operand_def(AnyFloat)


NPU = Dialect("npu", [MulOp, SubOp, MadOp, RootOp])

PROGRAM = """
func.func @residual(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = npu.mul %a, %b : (f32, f32) -> f32
  %r = npu.sub %p, %c : (f32, f32) -> f32
  return %r : f32
}
func.func @leg(%a: f32, %b: f32) -> f32 {
  %p = npu.mul %a, %a : (f32, f32) -> f32
  %q = npu.mul %b, %b : (f32, f32) -> f32
  %d = npu.sub %p, %q : (f32, f32) -> f32
  %r = npu.root %d : (f32) -> f32
  return %r : f32
}
"""

describe(NPU, {"mul": "arith.mulf", "sub": "arith.subf", "mad": "math.fma", "root": "math.sqrt"})

ctx = Context()
for dialect in (Builtin, Func, NPU):
    ctx.load_dialect(dialect)
module = Parser(ctx, PROGRAM).parse_module()
outcome = FuseFmaPass().run(module)
module.verify()
print(module)
for message in dict.fromkeys(remark.message for remark in outcome.remarks):
    print("//", message)
