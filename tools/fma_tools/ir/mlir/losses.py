"""Where xDSL's custom syntax loses something, in reading or in printing."""

import re
from io import StringIO

from xdsl.dialects.builtin import UNKNOWN_LOC
from xdsl.ir import Attribute, Operation
from xdsl.irdl import IRDLOperation
from xdsl.printer import Printer

from fma_dialect.ir import element_type
from fma_dialect.vocabulary import has_hidden_body
from fma_tools.ir.mlir.layout import WrittenOp

_ONLY_MOVE_NUMBERS = ("linalg.fill", "linalg.copy", "linalg.transpose", "linalg.broadcast")
# Where xDSL's ops differ from MLIR's in their names or properties, or may.
_UNTRUSTED_DIALECTS = ("llvm", "ml_program", "acc", "gpu", "mpi", "smt")
_WORD = re.compile(r"\w+")


def is_read_roughly(op: Operation, written: WrittenOp) -> bool:
    """Whether xDSL's reading of an op's custom syntax may be inexact.

    xDSL guesses the bodies of named linalg ops, and drops llvm flags and some dictionaries.
    """
    if written.is_generic:
        return False
    if op.regions and has_hidden_body(op):
        is_uniform = len({element_type(type_) for type_ in op.operand_types}) == 1
        return not (op.name in _ONLY_MOVE_NUMBERS and is_uniform)
    if op.name.startswith("vector.transfer_"):
        words = set(_WORD.findall(written.pieces[0].partition("{")[2].partition("}")[0]))
        return not words <= {"in_bounds", "true", "false"}
    return op.dialect_name() in _UNTRUSTED_DIALECTS


class _WithoutRegions(Printer):
    def print_region(self, *_: object, **__: object) -> None:
        pass

    def print_attribute(self, attribute: Attribute) -> None:
        pass


def is_printed_roughly(op: Operation) -> bool:
    """Whether xDSL's custom syntax for the op would lose something.

    xDSL's hand-written printers may leave attributes out, as for `cmpf` and declarations.
    """
    if not isinstance(op, IRDLOperation) or op.assembly_format is not None:
        return False
    if op.name == "func.func" and not op.properties.keys().isdisjoint(("arg_attrs", "res_attrs")):
        entry = op.regions[0].first_block
        if entry is None or any(argument.location is not UNKNOWN_LOC for argument in entry.args):
            return True
    discardable = op.attributes.keys() - op.get_irdl_definition().attributes.keys()
    if not discardable:
        return False
    text = StringIO()
    op.print(_WithoutRegions(text))
    return not all(name in text.getvalue() for name in discardable)
