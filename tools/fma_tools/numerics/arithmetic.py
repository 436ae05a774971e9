"""Float ops on arrays, twice: as IEEE 754 rounds them, and at a high precision for reference."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import gmpy2
import numpy as np

from fma_tools.numerics.formats import Array, Format


def _extreme(pick: Callable[..., Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: a + b if gmpy2.is_nan(a) or gmpy2.is_nan(b) else pick(a, b)


_SAME_NAME = (
    "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 "
    "log log10 log1p log2 sin sinh sqrt tan tanh"
)
MPFR_OPS: dict[str, Callable[..., Any]] = {
    **{f"math.{name}": getattr(gmpy2, name) for name in _SAME_NAME.split()},
    "arith.addf": gmpy2.add,
    "arith.subf": gmpy2.sub,
    "arith.mulf": gmpy2.mul,
    "arith.divf": gmpy2.div,
    "arith.remf": gmpy2.fmod,
    "arith.negf": lambda a: -a,
    "arith.maxnumf": gmpy2.maxnum,
    "arith.minnumf": gmpy2.minnum,
    "arith.maximumf": _extreme(gmpy2.maxnum),
    "arith.minimumf": _extreme(gmpy2.minnum),
    "math.absf": abs,
    "math.copysign": gmpy2.copy_sign,
    "math.ceil": gmpy2.rint_ceil,
    "math.floor": gmpy2.rint_floor,
    "math.trunc": gmpy2.rint_trunc,
    "math.round": gmpy2.rint_round,
    "math.roundeven": gmpy2.rint,
    "math.powf": pow,
    "math.fma": gmpy2.fma,
    # MPFR's is +inf at -0, where IEEE 754 says -inf.
    "math.rsqrt": lambda a: 1 / a if a == 0 else gmpy2.rec_sqrt(a),
    "math.clampf": lambda a, low, high: _extreme(gmpy2.maxnum)(
        _extreme(gmpy2.minnum)(a, high), low
    ),
}
# In f64 these are exact or correctly rounded, and rounding that again to a format with under half
# the digits gives the correctly rounded result too.
_NUMPY_OPS: dict[str, Callable[..., Array]] = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.negf": np.negative,
    "math.absf": np.abs,
    "math.sqrt": np.sqrt,
}
# Reducing a huge angle takes MPFR as many digits as its exponent has.
_PERIODIC = ("math.sin", "math.cos", "math.tan", "arith.remf")
_REFERENCE_RANGE = 1 << 20
_PERIODIC_RANGE = gmpy2.mpfr(2) ** 2048


def _each(function: Callable[..., Any], *arrays: Array) -> Array:
    result = np.empty(len(arrays[0]), dtype=object)
    result[:] = list(map(function, *(array.tolist() for array in arrays)))
    return result


class Arithmetic(Protocol):
    def lift(self, values: Array) -> Array:
        """From float64."""

    def lower(self, values: Array, to: Format) -> Array:
        """To float64 values that `to` can hold."""

    def convert(self, values: Array, to: Format) -> Array:
        """From another float format, or from Python integers."""

    def apply(self, name: str, operands: Sequence[Array], result: Format) -> Array: ...


class Rounded:
    def lift(self, values: Array) -> Array:
        return values

    def lower(self, values: Array, to: Format) -> Array:
        return values

    def convert(self, values: Array, to: Format) -> Array:
        return _rounded_once(values, to) if values.dtype == object else to.round(values)

    def apply(self, name: str, operands: Sequence[Array], result: Format) -> Array:
        if name in _NUMPY_OPS:
            return result.round(_NUMPY_OPS[name](*operands))
        with result.mpfr_context():
            exact_operands = (_each(gmpy2.mpfr, operand) for operand in operands)
            return _each(MPFR_OPS[name], *exact_operands).astype(np.float64)


def _rounded_once(values: Array, to: Format) -> Array:
    with to.mpfr_context():
        return _each(lambda value: +gmpy2.mpfr(value), values).astype(np.float64)


class Precise:
    """Real arithmetic, as nearly as `precision` bits come."""

    def __init__(self, precision: int) -> None:
        self._context = gmpy2.context(
            precision=precision, emin=-_REFERENCE_RANGE, emax=_REFERENCE_RANGE
        )

    def lift(self, values: Array) -> Array:
        with gmpy2.context(self._context):
            return _each(gmpy2.mpfr, values)

    def lower(self, values: Array, to: Format) -> Array:
        return _rounded_once(values, to)

    def convert(self, values: Array, to: Format) -> Array:
        return self.lift(values)

    def apply(self, name: str, operands: Sequence[Array], result: Format) -> Array:
        # As their parts, so that a fusion leaves the reference the same to the last bit.
        if name == "math.fma":
            product = self.apply("arith.mulf", operands[:2], result)
            return self.apply("arith.addf", [product, operands[2]], result)
        with gmpy2.context(self._context):
            if name == "math.rsqrt":
                return _each(lambda a: 1 / gmpy2.sqrt(a), *operands)
            if name in _PERIODIC:
                in_range = _each(
                    lambda a: a if abs(a) < _PERIODIC_RANGE else gmpy2.nan(), operands[0]
                )
                operands = [in_range, *operands[1:]]
            return _each(MPFR_OPS[name], *operands)
