"""What an op's fast-math flags and attributes permit."""

from collections.abc import Iterable
from functools import cache
from typing import TypeAlias

from xdsl.dialects.arith import FastMathFlagsAttr
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Operation

from fma_dialect.ops import PRECISE

Flags: TypeAlias = frozenset[FastMathFlag]


def flag_set(*names: str) -> Flags:
    return frozenset(map(FastMathFlag, names))


NONE = flag_set()
FAST: Flags = frozenset(FastMathFlag)
CONTRACT = flag_set("contract")
FUSING = flag_set("contract", "reassoc")
"""The flags under which LLVM merges one op's rounding with its neighbour's."""

_ROUNDING_MODES = frozenset({"roundingmode", "rounding_mode"})


def flags_of(op: Operation) -> Flags:
    # Custom syntax may give the flags in the attribute dictionary, which MLIR then obeys.
    attribute = op.attributes.get("fastmath") or op.properties.get("fastmath")
    return attribute.data if isinstance(attribute, FastMathFlagsAttr) else NONE


def common_flags(ops: Iterable[Operation]) -> Flags:
    return FAST.intersection(*map(flags_of, ops))


@cache
def flags_attribute(flags: Flags) -> FastMathFlagsAttr:
    return FastMathFlagsAttr(flags)


def is_precise(op: Operation) -> bool:
    """Whether `op` or anything around it carries `fma.precise`."""
    holder: Operation | None = op
    while holder is not None:
        if PRECISE in holder.attributes:
            return True
        region = holder.parent and holder.parent.parent
        holder = region.parent if region else None
    return False


def has_rounding_mode(op: Operation) -> bool:
    """Any property beside `fastmath` counts too: a rewrite could not honour what it means."""
    if op.attributes and not _ROUNDING_MODES.isdisjoint(op.attributes):
        return True
    return len(op.properties) > ("fastmath" in op.properties)
