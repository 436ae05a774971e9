"""What a compiler may fuse by itself, which is what is checked when no pipeline is given."""

from collections.abc import Iterator
from functools import cache

from xdsl.ir import Operation

from fma_dialect.ir import op_name
from fma_dialect.permission import CONTRACT, flags_of, opt_out_mark
from fma_dialect.vocabulary import Kind, meaning_of
from fma_dialect.vocabulary.llvm import intrinsic_name
from fma_passes.analysis.survey import Survey
from fma_passes.options import FLOAT_TYPES
from fma_passes.policy.permissions import Permissions
from fma_tools.check.symbolic.fusing import FusionPolicy

_CONSTRAINED = "experimental.constrained."


def compiler_policy(module: Operation) -> FusionPolicy:
    survey = Survey(module)
    permissions = Permissions(survey, None, frozenset(FLOAT_TYPES))

    @cache
    def permits(op: Operation) -> bool:
        meaning = meaning_of(op)
        if opt_out_mark(op):
            return False
        if meaning.kind is Kind.REDUCE:  # Its other properties are no rounding mode.
            return flags_of(op) >= CONTRACT
        return not meaning.floats.obeys_flags or permissions.refusal(CONTRACT, op, None) is None

    return FusionPolicy(permits)


def is_constrained_site(op: Operation) -> bool:
    """Whether the op is a constrained sum or `fmuladd` that a back end may still fuse."""
    name = intrinsic_name(op).removeprefix(_CONSTRAINED) if _CONSTRAINED in op_name(op) else ""
    function = name.partition(".")[0]
    return function == "fmuladd" or (function in ("fadd", "fsub") and flags_of(op) >= CONTRACT)


def each_choice_of_product(policy: FusionPolicy | None) -> Iterator[None]:
    """Yields once, and again to fuse the other product if a run has met an add with two."""
    if policy:
        policy.takes_second = policy.has_met_rivals = False
    yield
    if policy and policy.has_met_rivals:
        policy.takes_second = True
        yield
