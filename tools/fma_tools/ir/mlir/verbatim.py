"""Attributes and types that xDSL cannot model exactly, held as their text."""

import re
from collections.abc import Mapping
from decimal import Decimal

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, BuiltinAttribute, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.printer import Printer

from fma_tools.ir.mlir.lexer import STRING, SUFFIX_ID

_TOKEN = re.compile(rf"{STRING}|[#!]{SUFFIX_ID}|[\w.$]++|\S")
_LONG_FORM = re.compile(r"([#!]\w+)<([a-zA-Z][\w.]*(?:<.*>)?)>", re.DOTALL)
_NUMBER = re.compile(r"(?<![\w.$])(?:(0x[0-9a-fA-F]++)|[0-9]++\.[0-9]*+(?:[eE][-+]?[0-9]{1,9})?)")
_SPLAT_LIST = re.compile(r"dense<\[*+([^\[\],]++)(?>[\[\],]++\1(?=[],]))*+\]*+>")
# Aliases of aliases can double a text's length with each line.
_MAX_MEANING = 1 << 14


class Unmodelled(Exception):
    """xDSL's model of this attribute would change it."""


class _Verbatim(ParametrizedAttribute, BuiltinAttribute):
    """An attribute or a type held as text.

    Two are equal if they have one meaning, however each is written.
    """

    meaning: StringAttr
    type: Attribute
    """This is the type of the value, if the attribute is a constant."""

    def print_builtin(self, printer: Printer) -> None:
        printer.print_string(vars(self).get("text", self.meaning.data), indent=0)


# A dataclass compares only the fields that it declares itself.
@irdl_attr_definition
class VerbatimAttr(_Verbatim):
    """An attribute that is held as its text."""

    name = "builtin.verbatim_attribute"

    meaning: StringAttr
    type: Attribute


@irdl_attr_definition
class VerbatimType(_Verbatim, TypeAttribute):
    """A type that is held as its text."""

    name = "builtin.verbatim_type"

    meaning: StringAttr
    type: Attribute


def verbatim(kind: type[_Verbatim], text: str, meaning: str, type_: Attribute) -> Attribute:
    attribute = kind.new([StringAttr(meaning), type_])
    vars(attribute)["text"] = text
    return attribute


def meaning_of(text: str, aliases: Mapping[str, str]) -> str:
    """One spelling for all texts that differ only in spaces, aliases and the form of a name."""
    if long_form := _LONG_FORM.fullmatch(text):
        text = f"{long_form[1]}.{long_form[2]}"
    meaning = " ".join([aliases.get(token, token) for token in _TOKEN.findall(text)])
    if len(meaning) > _MAX_MEANING:
        import hashlib  # Slow to import, and seldom needed.

        return hashlib.sha256(meaning.encode(errors="surrogateescape")).hexdigest()
    return meaning


def plain_numbers(constant: str) -> str:
    """A builtin constant's value with each number, and a list of equal ones, in one spelling."""
    if '"' in constant:
        return re.sub(r'"0x\w++"', lambda digits: digits[0].lower(), constant)
    constant = "".join(_NUMBER.sub(_plain_number, constant).split())
    splat = _SPLAT_LIST.fullmatch(constant)
    return f"dense<{splat[1]}>" if splat else constant


def _plain_number(number: re.Match[str]) -> str:
    if number[1]:
        return hex(int(number[1], 16))
    _, digits, exponent = Decimal(number[0]).as_tuple()
    significant = "".join(map(str, digits)).rstrip("0")
    zeros = len(digits) - len(significant)
    return f"{significant}e{int(exponent) + zeros}" if significant else "0e0"
