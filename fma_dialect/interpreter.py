"""The ops that the passes emit and xDSL's interpreter lacks."""

import math
from collections.abc import Callable
from typing import Any

import gmpy2
from xdsl.dialects.arith import NegfOp
from xdsl.dialects.builtin import AnyFloat, FloatAttr, f64
from xdsl.dialects.math import AbsFOp, FmaOp, RsqrtOp
from xdsl.interpreter import Interpreter, InterpreterFunctions, PythonValues, impl, register_impls
from xdsl.ir import Operation
from xdsl.utils.exceptions import InterpretationError

from fma_dialect.ops import FenceOp


def _evaluate(function: Callable[..., Any], op: Operation, args: PythonValues) -> PythonValues:
    """`function` of MPFR numbers, rounded once to the op's type."""
    (type_,) = op.result_types
    # xDSL holds every float in a double, and does no arithmetic on vectors or tensors.
    if not isinstance(type_, AnyFloat) or type_.bitwidth > 64:
        raise InterpretationError(f"{op.name} runs on scalars of up to 64 bits, not on {type_}")
    with gmpy2.ieee(64):
        nearest = function(*(gmpy2.mpfr(arg.value.data) for arg in args))
        value = float(nearest)
    # `FloatAttr` rounds again for a narrower type. Rounding to odd first keeps an inexact value
    # off that type's ties. `rc` has the sign of the error.
    if type_ != f64 and nearest.rc and value / math.ulp(value) % 2 == 0:
        value = math.nextafter(value, -nearest.rc * math.inf)
    return (FloatAttr(value, type_),)


def _rsqrt(x: Any) -> Any:
    # MPFR's is +inf at -0, where IEEE 754 says -inf.
    return 1 / x if x == 0 else gmpy2.rec_sqrt(x)


@register_impls
class FmaFunctions(InterpreterFunctions):
    """`math.fma`, `math.rsqrt`, `arith.negf`, `math.absf` and `fma.fence`, correctly rounded."""

    @impl(FmaOp)
    def _run_fma(self, interpreter: Interpreter, op: FmaOp, args: PythonValues) -> PythonValues:
        return _evaluate(gmpy2.fma, op, args)

    @impl(RsqrtOp)
    def _run_rsqrt(self, interpreter: Interpreter, op: RsqrtOp, args: PythonValues) -> PythonValues:
        return _evaluate(_rsqrt, op, args)

    @impl(NegfOp)
    def _run_negf(self, interpreter: Interpreter, op: NegfOp, args: PythonValues) -> PythonValues:
        return _evaluate(lambda x: -x, op, args)

    @impl(AbsFOp)
    def _run_absf(self, interpreter: Interpreter, op: AbsFOp, args: PythonValues) -> PythonValues:
        return _evaluate(abs, op, args)

    @impl(FenceOp)
    def _run_fence(self, interpreter: Interpreter, op: FenceOp, args: PythonValues) -> PythonValues:
        return args
