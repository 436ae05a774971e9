"""Small edits that keep names, locations and attributes."""

from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    ArrayAttr,
    FusedLoc,
    LocationAttr,
    NoneAttr,
    UnknownLoc,
)
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from fma_dialect.permission import flags_of, set_flags
from fma_dialect.vocabulary import Flags, Kind, kind_of, meaning_of
from fma_passes.analysis.constants import SPLATS
from fma_passes.analysis.signs import negated_operand

_HELPERS = (Kind.ABS, Kind.CONSTANT, *SPLATS)
_MANY_OPERANDS = 256


def fused_location(ops: Sequence[Operation]) -> LocationAttr:
    known = {id(op.location): op.location for op in ops if type(op.location) is not UnknownLoc}
    if len(known) > 1:
        return FusedLoc(ArrayAttr(known.values()), NoneAttr())
    return next(iter(known.values()), ops[-1].location if ops else UNKNOWN_LOC)


def disputed_attributes(ops: Sequence[Operation]) -> set[str]:
    """Name the attributes on which `ops` differ, but must agree for a new op to inherit them."""
    floats = meaning_of(ops[-1]).floats
    names = {name for op in ops for name in op.attributes if floats.needs_agreement(name)}
    last = ops[-1].attributes
    return {name for name in names if any(op.attributes.get(name) != last.get(name) for op in ops)}


def discardable_attributes(
    ops: Sequence[Operation], without: Iterable[str] = ()
) -> dict[str, Attribute]:
    """Return the attributes that a replacement of `ops` inherits. In a clash, the later op wins."""
    left_out = {"op_name__", *without, *(disputed_attributes(ops) if len(ops) > 1 else ())}
    return {
        name: value
        for op in ops
        for name, value in op.attributes.items()
        if name not in left_out and name not in meaning_of(op).floats.marks
    }


def float_op(
    kind: Kind,
    operands: Sequence[SSAValue],
    flags: Flags,
    origins: Sequence[Operation],
    *,
    with_attributes: bool = True,
    without: Iterable[str] = (),
) -> Operation:
    """Build an op in the last origin's dialect, with the locations and attributes of all origins.

    `without` names the attributes to leave out, where the op does the work of further ops.
    """
    floats = meaning_of(origins[-1]).floats
    op = floats.create(kind, operands, origins[-1])
    op.attributes.update(discardable_attributes(origins, without) if with_attributes else ())
    op.location = fused_location(origins)
    floats.set_flags(op, flags)
    return op


def replace_op(old: Operation, new: Operation, rewriter: PatternRewriter) -> None:
    """Replace `old` by `new`, which is inserted before it unless it has a place already."""
    users = (use.operation for use in old.results[0].uses)
    if new.parent is None and any(len(user.operands) > _MANY_OPERANDS for user in users):
        # xDSL copies all of an op's operands to change one. Replacing each operand of a very wide
        # op would take quadratic time, so there `new` takes over the result value itself.
        old.results, new.results = new.results, old.results
        old.results[0].op, new.results[0].op = old, new
    rewriter.replace(old, [] if new.parent else [new], new.results)


class Replacements:
    """The values that a pass has replaced so far, which its plan still knows by their old names."""

    def __init__(self) -> None:
        self._current: dict[SSAValue, SSAValue] = {}
        self._original: dict[SSAValue, SSAValue] = {}

    def replace(self, old: Operation, new: Operation, rewriter: PatternRewriter) -> None:
        original = self.original(old.results[0])
        replace_op(old, new, rewriter)
        self._current[original], self._original[new.results[0]] = new.results[0], original

    def current(self, value: SSAValue) -> SSAValue:
        return self._current.get(value, value)

    def original(self, value: SSAValue) -> SSAValue:
        return self._original.get(value, value)


def drop_flags(op: Operation, flags: Flags, rewriter: PatternRewriter) -> None:
    if flags & (own := flags_of(op)):
        set_flags(op, own - flags)
        rewriter.notify_op_modified(op)


def is_unused(op: Operation) -> bool:
    return op.parent is not None and all(result.first_use is None for result in op.results)


def erase_orphans(former_operands: Iterable[SSAValue], rewriter: PatternRewriter) -> None:
    """Erase the sign ops and constants that a rewrite has just left without a use."""
    pending = [value for value in former_operands if value.first_use is None]
    while pending:
        value = pending.pop()
        if type(value) is not OpResult or not is_unused(op := value.op):
            continue
        if kind_of(op) in _HELPERS or negated_operand(op) is not None:
            pending += op.operands
            rewriter.erase(op)
