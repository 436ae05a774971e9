"""A correctly rounded FMA on arrays, from float64 operations alone.

It is Boldo and Melquiond's emulation: the parts that a rounding would lose are kept, and added with
rounding to odd, after which one more rounding gives the right result.
"""

import numpy as np

from fma_tools.check.numerics.formats import Array, Format

_SPLITTER = 2.0**27 + 1
# Of two terms whose exponents are so far apart, only the sign of the smaller can matter.
_FAR = 120


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _halves(a: Array) -> tuple[Array, Array]:
    high = _SPLITTER * a
    high -= high - a
    return high, a - high


def _sum_rounded_to_odd(a: Array, b: Array) -> Array:
    total, error = _two_sum(a, b)
    is_short = (error != 0) & np.isfinite(total) & (total.view(np.int64) & 1 == 0)
    step = np.where((error > 0) == (total > 0), 1, -1)
    odd: Array = (total.view(np.int64) + step * is_short).view(np.float64)
    return odd


def _within_range(a: Array, b: Array, c: Array) -> Array:
    product = a * b
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    error = ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low
    total, lost = _two_sum(c, product)
    result: Array = total + _sum_rounded_to_odd(lost, error)
    return result


def fma(a: Array, b: Array, c: Array, type_: Format) -> tuple[Array, Array]:
    """Returns the results, and a mask of the subnormal results, which were rounded twice."""
    if type_.bits < 64:  # The product is exact.
        return type_.round(_sum_rounded_to_odd(a * b, c)), np.zeros(len(a), bool)
    # With the product scaled to about 1, no part overflows or underflows.
    (a_part, a_scale), (b_part, b_scale), (c_part, c_scale) = map(np.frexp, (a, b, c))
    scale = a_scale + b_scale
    addend = np.ldexp(c_part, np.clip(c_scale - scale, -_FAR, _FAR))
    scaled = _within_range(a_part, b_part, addend)
    is_plain = (a == 0) | (b == 0) | ~np.isfinite(a) | ~np.isfinite(b)
    is_swamped = ~np.isfinite(c) | ((c != 0) & (c_scale - scale >= _FAR))
    results = np.where(is_plain, a * b + c, np.where(is_swamped, c, np.ldexp(scaled, scale)))
    is_subnormal = (np.abs(results) <= type_.smallest_normal) & (scaled != 0)
    is_far_below = scale + _FAR < type_.min_exponent
    return results, is_subnormal & ~(is_plain | is_swamped | (is_far_below & (c == 0)))
