"""Float ops on arrays, twice: as IEEE 754 rounds them, and at a high precision for reference."""

import math
from collections.abc import Callable, Sequence
from operator import pos
from typing import Any, Protocol

import gmpy2
import numpy as np

from fma_tools.check.numerics.budget import spend
from fma_tools.check.numerics.formats import Array, Format, Scalar
from fma_tools.check.numerics.fused import fma
from fma_tools.check.numerics.graph import EXPONENT, GAP


def _extreme(pick: Callable[..., Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: a + b if gmpy2.is_nan(a) or gmpy2.is_nan(b) else pick(a, b)


_SAME_NAME = (
    "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 "
    "exp10 hypot log log10 log1p log2 sin sinh sqrt tan tanh"
)
MPFR_OPS: dict[str, Callable[..., Any]] = {
    **{name: getattr(gmpy2, name) for name in _SAME_NAME.split()},
    "addf": gmpy2.add,
    "subf": gmpy2.sub,
    "mulf": gmpy2.mul,
    "divf": gmpy2.div,
    "remf": gmpy2.fmod,
    "negf": lambda a: -a,
    "maxnumf": gmpy2.maxnum,
    "minnumf": gmpy2.minnum,
    "maximumf": _extreme(gmpy2.maxnum),
    "minimumf": _extreme(gmpy2.minnum),
    "absf": abs,
    "copysign": gmpy2.copy_sign,
    "ceil": gmpy2.rint_ceil,
    "floor": gmpy2.rint_floor,
    "trunc": gmpy2.rint_trunc,
    "round": gmpy2.rint_round,
    "roundeven": gmpy2.rint,
    "powf": pow,
    "fma": gmpy2.fma,
    "ldexp": lambda a, power: a * gmpy2.exp2(power),
    EXPONENT: lambda a: gmpy2.mpfr(gmpy2.frexp(a)[0] if gmpy2.is_regular(a) else 0),
    GAP: lambda a, b: gmpy2.mpfr(0) if a == b else a - b,
    # MPFR's is +inf at -0, where IEEE 754 says -inf.
    "rsqrt": lambda a: 1 / a if a == 0 else gmpy2.rec_sqrt(a),
    "clampf": lambda a, low, high: _extreme(gmpy2.maxnum)(_extreme(gmpy2.minnum)(a, high), low),
}
# In f64 these are exact or correctly rounded, and rounding that again to a format with under half
# the digits gives the correctly rounded result too.
_NUMPY_OPS: dict[str, Callable[..., Array]] = {
    "addf": np.add,
    "subf": np.subtract,
    "mulf": np.multiply,
    "divf": np.divide,
    "negf": np.negative,
    "absf": np.abs,
    "sqrt": np.sqrt,
    "remf": np.fmod,
    "ldexp": lambda a, power: np.ldexp(a, np.clip(power, -4096, 4096).astype(np.int32)),
    EXPONENT: lambda a: np.frexp(a)[1] * np.isfinite(a) * 1.0,
    "copysign": np.copysign,
    "ceil": np.ceil,
    "floor": np.floor,
    "trunc": np.trunc,
    "roundeven": np.rint,
    "round": lambda a: np.trunc(a + np.copysign(np.nextafter(0.5, 0), a)),
    "maxnumf": lambda a, b: _larger(np.fmax, a, b),
    "minnumf": lambda a, b: -_larger(np.fmax, -a, -b),
    "maximumf": lambda a, b: _larger(np.maximum, a, b),
    "minimumf": lambda a, b: -_larger(np.maximum, -a, -b),
}
# In f64 these are within a few ulps. That settles a narrower result, unless it is near a tie.
_NEARLY_RIGHT: dict[str, Callable[..., Array]] = {
    **{name: getattr(np, name) for name in _SAME_NAME.split() if hasattr(np, name)},
    "powf": np.power,
    "rsqrt": lambda a: 1 / np.sqrt(a),
}
_DOUBT, _COST_OF_DOUBT = 2.0**-44, 9
# NumPy applies these to MPFR's numbers with no Python in between.
_OPERATORS = ("addf", "subf", "mulf", "divf", "negf", "absf")
# Reducing a huge angle takes MPFR as many digits as its exponent has.
_PERIODIC = ("sin", "cos", "tan", "remf")
_REFERENCE_RANGE = 1 << 20
_WIDEST = 113
_PERIODIC_RANGE = gmpy2.mpfr(2) ** 2048


def _larger(pick: Callable[[Array, Array], Array], a: Array, b: Array) -> Array:
    """Returns the maximum, with +0 above -0. NumPy alone may take either of two zeros."""
    return np.where((a == 0) & (b == 0), a + b, pick(a, b))


def is_slow(name: str, type_: Scalar) -> bool:
    """Whether each rounded result needs MPFR."""
    if isinstance(type_, Format) and type_.is_wide:
        return True
    is_narrow = isinstance(type_, Format) and type_.bits < 64
    is_quick = name in _NUMPY_OPS or name == "fma" or (is_narrow and name in _NEARLY_RIGHT)
    return name in MPFR_OPS and not is_quick


def _each(function: Callable[..., Any], *arrays: Array) -> Array:
    result: Array = np.frompyfunc(function, len(arrays), 1)(*arrays)
    return result


class Arithmetic(Protocol):
    """A way to compute float ops on arrays of numbers."""

    def lift(self, values: Array) -> Array:
        """Converts float64 values to this arithmetic's numbers."""

    def lower(self, values: Array, to: Format) -> Array:
        """Converts this arithmetic's numbers to float64 values that `to` can hold."""

    def convert(self, values: Array, to: Format) -> Array:
        """Converts numbers of another float format, or Python integers, to the format `to`."""

    def apply(self, name: str, operands: Sequence[Array], result: Format) -> Array: ...

    def apply_directed(
        self, name: str, operands: Sequence[Array], result: Format, rounding: str
    ) -> Array:
        """Applies an op that rounds toward zero (`rz`), down (`rm`) or up (`rp`)."""

    def flush(self, values: Array, type_: Format) -> Array: ...

    def cost(self, name: str, type_: Scalar) -> float:
        """Returns what the op costs for each row, in the budget's units."""


class Rounded:
    """The arithmetic of the hardware, in which each result is rounded to its type."""

    def lift(self, values: Array) -> Array:
        return values

    def lower(self, values: Array, to: Format) -> Array:
        return values

    def convert(self, values: Array, to: Format) -> Array:
        is_held_in_mpfr = values.dtype == object or to.is_wide
        return _rounded_once(values, to) if is_held_in_mpfr else to.round(values)

    def apply(self, name: str, operands: Sequence[Array], result: Format) -> Array:
        if result.is_wide:
            with result.mpfr_context():
                return _each(MPFR_OPS[name], *operands)
        if name in _NUMPY_OPS:
            return result.round(_NUMPY_OPS[name](*operands))
        if name == "fma":
            values, is_doubtful = fma(operands[0], operands[1], operands[2], result)
        elif is_slow(name, result):
            values, is_doubtful = np.empty(len(operands[0])), np.ones(len(operands[0]), bool)
        else:
            wide = _NEARLY_RIGHT[name](*operands)
            values, above = (result.round(wide * (1 + each)) for each in (-_DOUBT, _DOUBT))
            is_doubtful = (values != above) & ~np.isnan(wide)
        if count := int(is_doubtful.sum()):
            spend(0 if is_slow(name, result) else _COST_OF_DOUBT * (count + 8))
            with result.mpfr_context():
                exact_operands = (_each(gmpy2.mpfr, each[is_doubtful]) for each in operands)
                values[is_doubtful] = _each(MPFR_OPS[name], *exact_operands).astype(np.float64)
        return values

    def apply_directed(
        self, name: str, operands: Sequence[Array], result: Format, rounding: str
    ) -> Array:
        exact = [_each(lambda value: gmpy2.mpfr(value, _WIDEST), each) for each in operands]
        with result.mpfr_context(rounding):
            return _each(MPFR_OPS.get(name, pos), *exact).astype(np.float64)

    def flush(self, values: Array, type_: Format) -> Array:
        return np.where(np.abs(values) < type_.smallest_normal, values * 0, values)

    def cost(self, name: str, type_: Scalar) -> float:
        return 6 if is_slow(name, type_) else 0.1 if name == "fma" else 0.003


def _rounded_once(values: Array, to: Format) -> Array:
    with to.mpfr_context():
        rounded = _each(lambda value: +gmpy2.mpfr(value), values)
    return rounded if to.is_wide else rounded.astype(np.float64)


class Precise:
    """Real arithmetic, approximated with `precision` bits."""

    def __init__(self, precision: int) -> None:
        self._context = gmpy2.context(
            precision=precision, emin=-_REFERENCE_RANGE, emax=_REFERENCE_RANGE
        )
        self._words = max(precision / 320, 1)

    def lift(self, values: Array) -> Array:
        with gmpy2.context(self._context):
            return _each(gmpy2.mpfr, values)

    def lower(self, values: Array, to: Format) -> Array:
        return _rounded_once(values, to)

    def convert(self, values: Array, to: Format) -> Array:
        return self.lift(values)

    def apply(self, name: str, operands: Sequence[Array], result: Format) -> Array:
        # An FMA is computed in two steps, so that fusing changes no bit of the reference.
        if name == "fma":
            product = self.apply("mulf", operands[:2], result)
            return self.apply("addf", [product, operands[2]], result)
        with gmpy2.context(self._context):
            if name == "rsqrt":
                return _each(lambda a: 1 / gmpy2.sqrt(a), *operands)
            if name in _OPERATORS:
                return _NUMPY_OPS[name](*operands)
            if name in _PERIODIC:
                in_range = _each(
                    lambda a: a if abs(a) < _PERIODIC_RANGE else gmpy2.nan(), operands[0]
                )
                operands = [in_range, *operands[1:]]
            return _each(MPFR_OPS[name], *operands)

    def apply_directed(
        self, name: str, operands: Sequence[Array], result: Format, rounding: str
    ) -> Array:
        return self.apply(name, operands, result) if name in MPFR_OPS else operands[0]

    def flush(self, values: Array, type_: Format) -> Array:
        return values

    def cost(self, name: str, type_: Scalar) -> float:
        if name in _NEARLY_RIGHT or name in ("erf", "erfc", "exp10"):
            return 5 * self._words * math.sqrt(self._words)
        return 0.02 if name == "select" else (1 if name == "fma" else 0.5) * self._words
