"""Where each mathematical function stops having an answer, and what sign its answers have."""

from fma_dialect.vocabulary.kinds import Kind
from fma_dialect.vocabulary.tables import Computation

DOMAIN_EDGES: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(("sqrt", "rsqrt", "log", "log2", "log10", "powf"), (0,)),
    **dict.fromkeys(("acos", "asin", "atanh"), (1, -1)),
    "acosh": (1,),
    "log1p": (-1,),
}
"""For each function, the values of its first operand beyond which the result is NaN."""

_NEVER_NEGATIVE = ("exp", "exp2", "exp10", "cosh", "hypot", "erfc", "logistic", "acos", "acosh")
_OF_EITHER_SIGN = ("sin", "cos", "tan", "log", "log2", "log10")


def domain_edges(computation: Computation) -> tuple[int, ...]:
    """The edges of a function's domain. A target's intrinsic is known only by its kind."""
    is_root_or_log = computation.kind in (Kind.SQRT, Kind.RSQRT, Kind.LOG)
    return DOMAIN_EDGES.get(computation.function, (0,) if is_root_or_log else ())


def is_never_negative(computation: Computation) -> bool:
    """Whether the result is 0 or more for every operand."""
    kind, function = computation
    is_root = kind in (Kind.SQRT, Kind.RSQRT)
    return is_root or kind is Kind.ABS or function in _NEVER_NEGATIVE or function == "uitofp"


def takes_either_sign(computation: Computation) -> bool:
    """Whether the result changes its sign even among positive operands."""
    return computation.function in _OF_EITHER_SIGN
