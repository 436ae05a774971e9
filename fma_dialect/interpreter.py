"""The ops that the passes emit and xDSL's interpreter lacks."""

import math
from collections.abc import Callable
from typing import Any

import gmpy2
from xdsl.dialects.arith import NegfOp
from xdsl.dialects.builtin import AnyFloat, FloatAttr, bf16, f16, f32, f64
from xdsl.dialects.math import AbsFOp, FmaOp, RsqrtOp
from xdsl.interpreter import Interpreter, InterpreterFunctions, PythonValues, impl, register_impls
from xdsl.ir import Attribute, Operation
from xdsl.utils.exceptions import InterpretationError

from fma_dialect.ops import FenceOp

# Before 0.75, xDSL raises an error where these types overflow, and it rounds bf16 twice.
_NARROW_FORMATS: dict[Attribute, Any] = {
    f16: gmpy2.ieee(16),
    bf16: gmpy2.context(precision=8, emin=-132, emax=128, subnormalize=True),
    f32: gmpy2.ieee(32),
}


def _evaluate(function: Callable[..., Any], op: Operation, args: PythonValues) -> PythonValues:
    """Apply `function` to the arguments in MPFR, and round the result once to the op's type."""
    (type_,) = op.result_types
    # xDSL holds every float in a double, and does no arithmetic on vectors or tensors.
    if not isinstance(type_, AnyFloat) or type_.bitwidth > 64:
        raise InterpretationError(f"{op.name} runs on scalars of up to 64 bits, not on {type_}")
    # The interpreter holds a float as a `FloatAttr` since xDSL 0.75, and as a `float` before.
    is_wrapped = isinstance(args[0], FloatAttr)
    with _NARROW_FORMATS.get(type_, gmpy2.ieee(64)):
        nearest = function(*(gmpy2.mpfr(arg.value.data if is_wrapped else arg) for arg in args))
        value = float(nearest)
    # `FloatAttr` rounds again for any other type. Rounding to odd first keeps an inexact value
    # off that type's ties. `rc` has the sign of the error.
    is_rounded = type_ == f64 or type_ in _NARROW_FORMATS
    if not is_rounded and nearest.rc and value / math.ulp(value) % 2 == 0:
        value = math.nextafter(value, -nearest.rc * math.inf)
    result = FloatAttr(value, type_)
    return (result if is_wrapped else result.value.data,)


def _rsqrt(x: Any) -> Any:
    # MPFR's is +inf at -0, where IEEE 754 says -inf.
    return 1 / x if x == 0 else gmpy2.rec_sqrt(x)


@register_impls
class FmaFunctions(InterpreterFunctions):
    """Interprets `math.fma`, `math.rsqrt`, `arith.negf`, `math.absf` and `fma.fence`.

    Each result is correctly rounded.
    """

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
