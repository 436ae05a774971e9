"""What the intrinsics of LLVM's back ends compute: roughly for the guards, and NVVM's exactly."""

import re
from functools import cache
from typing import NamedTuple

from fma_dialect.vocabulary.kinds import Kind
from fma_dialect.vocabulary.tables import Computation

_X86 = r"x86\.[\w.]*?\b"
_NEON = r"(aarch64|arm)\.(neon|sve|mve)\."
_NAMES = {
    Kind.ROUND: (
        rf"{_X86}(round|rndscale|reduce|v?cvtt?\.?[ps][sdh]2u?(dq|qq|si|pi|w))",
        rf"{_NEON}(frint|vrint|fcvt[amnpz][su]|vcvt[amnp][su]|vcvtfp2fx)",
        r"nvvm\.(floor|ceil|trunc|round|[fd]2u?(i|ll))",
        r"amdgcn\.fract|modf|frexp",
    ),
    Kind.COMPARE: (
        rf"{_X86}(cmp|u?comi|vcomi|movmsk|blendv|vtest|fpclass)",
        rf"{_NEON}(fcmp|fac[gl][et]|vac[gl][et])",
        r"is\.fpclass",
    ),
    Kind.MAX: (rf"{_X86}max", rf"{_NEON}(fmax|vp?max)", r"nvvm\.fmax"),
    Kind.MIN: (rf"{_X86}min", rf"{_NEON}(fmin|vp?min)", r"nvvm\.fmin"),
    Kind.SQRT: (rf"{_X86}sqrt", rf"{_NEON}fsqrt", r"(nvvm|amdgcn)\.sqrt"),
    Kind.RSQRT: (rf"{_X86}rsqrt", rf"{_NEON}[fv]rsqrte", r"nvvm\.rsqrt|amdgcn\.rsq"),
    Kind.LOG: (r"nvvm\.lg2|amdgcn\.log",),
    Kind.LIBRARY: (rf"{_X86}rcp", rf"{_NEON}[fv]recpe", r"nvvm\.(ex2|sin|cos|tanh|rcp)"),
}


@cache
def target_intrinsic(name: str) -> Computation | None:
    """Return roughly what an intrinsic computes, given its name without `llvm.`.

    The name also serves as the `function`, because each intrinsic has corner cases of its own.
    """
    for kind, patterns in _NAMES.items():
        if any(re.match(pattern, name) for pattern in patterns):
            return Computation(kind, name)
    return None


class GpuOperation(NamedTuple):
    """The exact meaning of one of NVVM's float ops."""

    function: str
    rounding: str
    """The rounding mode is `rn`, `rz`, `rm` or `rp`: to nearest, toward zero, down or up."""
    flushes: bool
    """Whether subnormal operands and results count as zero."""
    saturates: bool
    """Whether the result is held between 0 and 1."""


_NVVM_FUNCTIONS = {
    **{name: f"{name}f" for name in ("add", "sub", "mul", "div", "neg")},
    **{name: name for name in "fma sqrt rsqrt sin cos tanh floor ceil trunc".split()},  # noqa: SIM905
    **{"fmax": "maxnumf", "fmin": "minnumf", "fabs": "absf", "round": "roundeven"},
    **{"ex2": "exp2", "lg2": "log2", "rcp": "reciprocal", "saturate": "copy", "d2f": "truncf"},
    **{f"{a}2{b}": "fptosi_sat" for a in "fd" for b in ("i", "ll")},
    **{f"{a}2u{b}": "fptoui_sat" for a in "fd" for b in ("i", "ll")},
}
_ROUNDINGS = ("rn", "rz", "rm", "rp")
_NVVM_WORDS = {*_ROUNDINGS, "ftz", "sat", "approx", "full", "f", "d", "f32", "f64", "f16", "bf16"}


@cache
def gpu_operation(name: str) -> GpuOperation | None:
    """Return what an NVVM intrinsic computes, given its name without `llvm.`.

    An approximation counts as the function that it stands for.
    """
    dialect, base, *words = [*name.split("."), "f"]
    if dialect != "nvvm" or base not in _NVVM_FUNCTIONS or not _NVVM_WORDS.issuperset(words):
        return None
    rounding = next((word for word in words if word in _ROUNDINGS), "rn")
    saturates = "sat" in words or base == "saturate"
    return GpuOperation(_NVVM_FUNCTIONS[base], rounding, "ftz" in words, saturates)
