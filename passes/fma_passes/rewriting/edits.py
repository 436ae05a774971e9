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
from xdsl.dialects.utils import FastMathAttrBase
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from fma_dialect.ir import ABS, CONSTANT, NEG, defined_by, simple_op
from fma_dialect.permission import Flags, flags_attribute
from fma_passes.planning.constants import SPLATS

_NOT_DISCARDABLE = ("op_name__", "fastmath")


def fused_location(ops: Sequence[Operation]) -> LocationAttr:
    known = {id(op.location): op.location for op in ops if type(op.location) is not UnknownLoc}
    if len(known) > 1:
        return FusedLoc(ArrayAttr(known.values()), NoneAttr())
    return next(iter(known.values()), ops[-1].location if ops else UNKNOWN_LOC)


def discardable_attributes(ops: Iterable[Operation]) -> dict[str, Attribute]:
    """Where two ops disagree, the later one wins."""
    return {
        name: value
        for op in ops
        for name, value in op.attributes.items()
        if name not in _NOT_DISCARDABLE
    }


def float_op(
    op_type: type[Operation],
    operands: Sequence[SSAValue],
    flags: Flags,
    origins: Sequence[Operation],
) -> Operation:
    """A new op with the locations and discardable attributes of the ops that it comes from."""
    # The constructors of `FmaOp` and `NegfOp` would lose the flags.
    properties: dict[str, Attribute] = {"fastmath": flags_attribute(flags)}
    op = simple_op(op_type, operands, operands[0].type, properties, fused_location(origins))
    op.attributes = discardable_attributes(origins)
    return op


def supplant(
    old: Operation, new: Operation, rewriter: PatternRewriter, at: Operation | None = None
) -> None:
    """Replace `old` by `new`, which goes before `at` if that is given.

    `new` takes over the result value itself. Its name stays, plans that mention it stay true, and
    its users are not visited, which would take quadratic time where one has many operands.
    """
    old.results, new.results = new.results, old.results
    for op in (old, new):
        for result in op.results:
            result.op = op
    insert_before(new, at or old, rewriter)
    discard(old, rewriter)


def insert_before(op: Operation, anchor: Operation, rewriter: PatternRewriter) -> None:
    """Like `discard`, this tells the rewriter's listeners and skips its layers of checks."""
    assert anchor.parent is not None
    anchor.parent.insert_op_before(op, anchor)
    rewriter.has_done_action = True
    rewriter.handle_operation_insertion(op)


def discard(unused: Operation, rewriter: PatternRewriter) -> None:
    assert unused.parent is not None
    rewriter.has_done_action = True
    rewriter.handle_operation_removal(unused)
    unused.parent.detach_op(unused).drop_all_references()


def take_flags(op: Operation, flags: Flags, rewriter: PatternRewriter) -> None:
    for name in ("fastmath", "fastmathFlags"):  # The second is the llvm dialect's.
        for holder in (op.properties, op.attributes):
            attribute = holder.get(name)
            if isinstance(attribute, FastMathAttrBase) and flags & attribute.data:
                holder[name] = type(attribute)(attribute.data - flags)
                rewriter.notify_op_modified(op)


def is_unused(op: Operation) -> bool:
    return op.parent is not None and all(result.first_use is None for result in op.results)


def erase_orphans(former_operands: Iterable[SSAValue], rewriter: PatternRewriter) -> None:
    """Erase the sign ops and constants that a rewrite has just left without a use."""
    pending = [value for value in former_operands if value.first_use is None]
    while pending:
        op = defined_by(pending.pop(), NEG, ABS, CONSTANT, *SPLATS)
        if op is not None and is_unused(op):
            pending += op.operands
            discard(op, rewriter)
