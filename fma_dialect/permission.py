"""What an op's fast-math flags and attributes permit."""

from collections.abc import Iterable

from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Operation

from fma_dialect.ops import PRECISE
from fma_dialect.vocabulary import ROUNDING, Flags, Kind, kind_of, meaning_of, meaning_of_name


def flag_set(*names: str) -> Flags:
    return frozenset(map(FastMathFlag, names))


NONE = flag_set()
FAST: Flags = frozenset(FastMathFlag)
CONTRACT = flag_set("contract")
REASSOC = flag_set("reassoc")
NO_SIGNED_ZEROS = flag_set("nsz")
FUSING = CONTRACT | REASSOC
"""The flags under which LLVM merges one op's rounding with its neighbour's."""

APPROXIMATING = flag_set("arcp", "afn")
"""The flags under which a back end may estimate a divide or a root."""

OPTIMISED = "llvm.optimised"
"""The attribute of a module that LLVM's vectoriser has already seen.

The reader of LLVM IR sets it, and it is never printed.
"""

IN_HEADER = "llvm.in_header"
"""The attribute that `fma-cc` sets on an add that another file could compile too.

It is never printed.
"""

UNSEEN_COPY = "llvm.unseen_copy"
"""The attribute that `fma-cc` sets on an add that has an unfused copy.

Its value is the reason, and it is never printed.
"""

HAD_FLAGS = "fp.had_flags"
"""The unit attribute of a function that has lost its last flag. `assume=auto` gives it nothing.

It must outlast `lower-fma`, after which a search of the IR for "fma" should find only FMAs.
"""

ROUNDING_MODES = frozenset({"roundingmode", "rounding_mode", "fp_rounding_mode"})


def flags_of(op: Operation) -> Flags:
    return meaning_of(op).floats.flags(op)


def set_flags(op: Operation, flags: Flags) -> None:
    meaning_of(op).floats.set_flags(op, flags)


def common_flags(ops: Iterable[Operation]) -> Flags:
    return FAST.intersection(*map(flags_of, ops))


def merging_flags(op: Operation) -> Flags:
    """The flags under which a back end merges this op's rounding with a neighbour's."""
    return FUSING | APPROXIMATING if kind_of(op) in (Kind.DIV, Kind.SQRT) else FUSING


def is_precise(op: Operation) -> bool:
    """Whether `op` or anything around it carries `fma.precise`."""
    holder: Operation | None = op
    while holder is not None:
        if PRECISE in holder.attributes:
            return True
        region = holder.parent and holder.parent.parent
        holder = region.parent if region else None
    return False


def is_strict(function: Operation) -> bool:
    """Whether the function or its module says that a lack of flags forbids fusion."""
    settings = {**function.attributes, **function.properties}
    if HAD_FLAGS in settings:
        return True
    if "strictfp" in settings or '"strictfp"' in str(settings.get("passthrough", "")):
        return True
    if str(settings.get("fp_contract", "")) == '"off"':
        return True
    module = function.parent_op() or function
    return any(meaning_of_name(name).table.flags_are_deliberate for name in module.attributes)


def has_rounding_mode(op: Operation) -> bool:
    """Whether `op` has a rounding mode, or any other property that a rewrite would lose."""
    if op.attributes and not ROUNDING_MODES.isdisjoint(op.attributes):
        return True
    return meaning_of(op).floats.has_settings(op)


def opt_out_mark(op: Operation) -> str:
    """The name of the attribute, ours or its dialect's, that forbids any rewrite of `op`."""
    return PRECISE if is_precise(op) else meaning_of(op).floats.opt_out(op)


def opts_out(op: Operation) -> bool:
    """Whether the user has asked, in any way, that `op` round as it is written."""
    kind = kind_of(op)
    return kind is Kind.FENCE or bool(
        opt_out_mark(op) or (kind in ROUNDING and has_rounding_mode(op))
    )
