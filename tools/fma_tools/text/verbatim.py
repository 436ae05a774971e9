"""Attributes and types that xDSL cannot model exactly, held as their text."""

from xdsl.dialects.builtin import NoneAttr, StringAttr
from xdsl.ir import Attribute, BuiltinAttribute, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.printer import Printer


class Unmodelled(Exception):
    """xDSL's model of this attribute would change it."""


class _Verbatim(ParametrizedAttribute, BuiltinAttribute):
    text: StringAttr

    def print_builtin(self, printer: Printer) -> None:
        printer.print_string(self.text.data, indent=0)


@irdl_attr_definition
class VerbatimAttr(_Verbatim):
    name = "builtin.verbatim_attribute"

    type: Attribute

    @staticmethod
    def of(text: str, type_: Attribute | None = None) -> "VerbatimAttr":
        return VerbatimAttr.new([StringAttr(text), NoneAttr() if type_ is None else type_])


@irdl_attr_definition
class VerbatimType(_Verbatim, TypeAttribute):
    name = "builtin.verbatim_type"
