"""How to mend the guilty sites in the source."""

import os
import re
from collections.abc import Iterator, Sequence

from fma_tools.keep.lists import Place

_VOLATILE = "give each product of the sum to a `volatile` variable first"
FORTRAN_SUFFIXES = r"\.(f|for|ftn|f\d\d)"
C_SUFFIXES = r"\.(c|h|cc|hh|[chit]pp|[ch]xx|c\+\+|inc|inl|tcc|m|mm)|"
_ADVICE = {
    FORTRAN_SUFFIXES: f"{_VOLATILE};\n  plain Flang and vector loops ignore parentheses",
    r"\.(mlir|fir|ttir|ttgir)": "put `{fma.precise}` on the op, and run `lower-fma` last",
    r"\.ll": "write it as an `fmul` and an `fadd` without `contract`",
    r"\.py": "give the keep list to `fma_tools.jax.protect`, or to `fma-opt`",
    C_SUFFIXES: (
        f"{_VOLATILE}.\n  Under Clang's default, `#pragma STDC FP_CONTRACT OFF` first in the "
        "braces around it is enough"
    ),
    r".*": "have its compiler put `fma.precise` on the op, or leave `contract` off it",
}


def advice(sites: Sequence[Place]) -> Iterator[str]:
    for kind in dict.fromkeys(map(_kind, sites)):
        yield f"To mend one in the source, {_ADVICE[kind]}."


def _kind(site: Place) -> str:
    suffix = os.path.splitext(site.path)[1].lower()
    return next(pattern for pattern in _ADVICE if re.fullmatch(pattern, suffix))
