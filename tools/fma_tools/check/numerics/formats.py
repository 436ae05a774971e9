"""The float formats that can be evaluated. Values of each are held exactly in float64 arrays."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import gmpy2
import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
_ROUNDINGS = {
    "rn": gmpy2.RoundToNearest,
    "rz": gmpy2.RoundToZero,
    "rm": gmpy2.RoundDown,
    "rp": gmpy2.RoundUp,
}


@dataclass(frozen=True, eq=False)
class Format:
    """One of IEEE 754's binary formats, or bfloat16."""

    name: str
    bits: int
    precision: int
    dtype: Any
    """The NumPy type that holds a value. A bfloat16 is the upper half of a float32."""

    @property
    def is_wide(self) -> bool:
        return self.dtype is object

    @cached_property
    def max_exponent(self) -> int:
        """Every finite value is below 2 to this power."""
        return 1 << (self.bits - self.precision - 1)

    @cached_property
    def min_exponent(self) -> int:
        """The smallest subnormal is 2 to this power."""
        return 3 - self.max_exponent - self.precision

    @cached_property
    def largest(self) -> float:
        return math.ldexp(1 - 2.0**-self.precision, self.max_exponent)

    def _last_place(self, values: Array) -> Array:
        exponents = np.where(values == 0, self.min_exponent, np.frexp(values)[1] - self.precision)
        return np.maximum(exponents, self.min_exponent)

    def ulp(self, values: Array) -> Array:
        return np.ldexp(1.0, self._last_place(values))

    def round(self, values: Array) -> Array:
        """Rounds to this format in one step, to nearest with ties to even."""
        if self.name != "bf16":
            return values.astype(self.dtype, copy=False).astype(np.float64, copy=False)
        place = self._last_place(values)
        rounded = np.ldexp(np.rint(np.ldexp(values, -place)), place)
        return np.where(np.abs(rounded) > self.largest, np.copysign(np.inf, values), rounded)

    @cached_property
    def smallest_normal(self) -> float:
        return math.ldexp(1, self.min_exponent + self.precision - 1)

    def mpfr_context(self, rounding: str = "rn") -> Any:
        return gmpy2.context(
            round=_ROUNDINGS[rounding],
            precision=self.precision,
            emin=self.min_exponent + 1,
            emax=self.max_exponent,
            subnormalize=True,
        )

    def to_bits(self, values: Array) -> Array:
        size = np.dtype(self.dtype).itemsize
        held = values.astype(self.dtype).view(f"i{size}")
        return np.array(held >> 8 * size - self.bits, dtype=np.int64)

    def from_bits(self, bits: Array) -> Array:
        size = np.dtype(self.dtype).itemsize
        held = bits.astype(f"i{size}") << 8 * size - self.bits
        return np.array(held.view(self.dtype), dtype=np.float64)

    def bits_of(self, number: float) -> int:
        return int(self.to_bits(np.array([number]))[0])

    def number_of(self, bits: int) -> float:
        return float(self.from_bits(np.array([bits]))[0])


FORMATS = {
    each.name: each
    for each in (
        Format("f16", 16, 11, np.float16),
        Format("bf16", 16, 8, np.float32),
        Format("f32", 32, 24, np.float32),
        Format("f64", 64, 53, np.float64),
    )
}
WIDE_FORMATS = {
    each.name: each for each in (Format("f80", 79, 64, object), Format("f128", 128, 113, object))
}
"""The formats of `long double`, whose values are MPFR numbers and never inputs or results.

The bits of f80 are counted without its leading 1.
"""
Scalar: TypeAlias = Format | int
"""The type of one lane: a float format, or an integer's width."""


def width_of(type_: Scalar) -> int:
    return type_.bits if isinstance(type_, Format) else type_
