"""Run a function in xDSL's interpreter, before and after fusing it.

python examples/interpret.py

It needs xDSL 0.75, since older interpreters do all float arithmetic in doubles.
"""

from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.arith import Arith
from xdsl.dialects.builtin import FloatAttr, f32
from xdsl.dialects.func import Func
from xdsl.interpreter import Interpreter
from xdsl.interpreters import register_implementations
from xdsl.parser import Parser

from fma_dialect import FmaFunctions
from fma_passes import FuseFmaPass

ctx = Context()
ctx.load_dialect(Arith)
ctx.load_dialect(Func)
module = Parser(ctx, Path(__file__).with_name("axpy.mlir").read_text()).parse_module()

interpreter = Interpreter(module)
register_implementations(interpreter, ctx)
interpreter.register_implementations(FmaFunctions())

# The product is 1 + 2**-12 + 2**-26, and f32 has no room for the last term.
arguments = tuple(FloatAttr(x, f32) for x in (1 + 2**-13, 1 + 2**-13, -1 - 2**-12))
print("as written:", interpreter.call_op("axpy", arguments)[0].value.data)
FuseFmaPass().apply(ctx, module)
print("fused:", interpreter.call_op("axpy", arguments)[0].value.data)
