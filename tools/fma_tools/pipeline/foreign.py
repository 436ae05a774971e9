"""Running a pass or a target that is not ours, which must see the IR as `xdsl-opt` shows it."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from xdsl.dialects.builtin import UNKNOWN_LOC, UnregisteredOp
from xdsl.ir import Operation
from xdsl.utils.diagnostic import Diagnostic
from xdsl.utils.exceptions import ShrinkException

from fma_dialect.ir import op_name, walk
from fma_tools.ir.document import Document
from fma_tools.ir.mlir import splats
from fma_tools.ir.mlir.document import MlirDocument
from fma_tools.ir.mlir.verbatim import VerbatimAttr
from fma_tools.text.source import InputError, summary

# These compare constants at most, so they run whatever a splat's size.
_BLIND_TO_ELEMENTS = ("cse", "dce", "licm", "convert-scf-to-cf", "reconcile-unrealized-casts")


@contextmanager
def errors_reported(document: Document, failure: str) -> Iterator[None]:
    """Turn any exception into a diagnostic, since any installed code may run inside."""
    try:
        yield
    except (MemoryError, ShrinkException, InputError):
        raise
    except Exception as error:
        op, message = _culprit(error)
        raise document.error(op or document.module, f"{failure}: {message}") from None


def _culprit(error: Exception) -> tuple[Operation | None, str]:
    """Return the op that an error is about, and the message.

    xDSL puts an op's message in a print of the whole module, but the traceback's frames still hold
    the message by itself.
    """
    if isinstance(error, splats.TooLargeToExpand):
        return error.op, str(error)
    own = summary(error)
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        if isinstance(diagnostic := frame.f_locals.get("self"), Diagnostic):
            for op, messages in diagnostic.op_messages.items():
                text = summary(Exception("; ".join(messages)))
                is_known = not str(error) or own in text
                return op, text if is_known else f"{text} ({own})"
    return None, own


@contextmanager
def as_in_xdsl_opt(document: MlirDocument, name: str) -> Iterator[None]:
    with nullcontext() if name in _BLIND_TO_ELEMENTS else splats.expanded(document.module):
        yield
    for op in walk(document.module):
        # Some of xDSL's passes build an op by hand, and forget this field.
        vars(op).setdefault("location", UNKNOWN_LOC)


def check_for_target(document: MlirDocument, target: str, *, allow_unregistered: bool) -> None:
    """Refuse the ops that a target cannot know, since it may skip them and still succeed."""
    for op in walk(document.module):
        name = op_name(op)
        if any(type(value) is VerbatimAttr for value in op.properties.values()):
            fault = f"xDSL cannot hold the value of this '{name}' exactly"
        elif isinstance(op, UnregisteredOp) and not allow_unregistered:
            fault = f"xDSL does not know '{name}', or not in this form"
        else:
            continue
        raise document.error(op, f"cannot emit {target}: {fault}")
