"""Plain float ops and constants, which are most of a large file, read with one pattern each.

Anything unusual is left to xDSL's parser, which builds the same IR and reports the errors.
"""

import re
from functools import cache

from xdsl.dialects.arith import ConstantOp, FastMathFlagsAttr
from xdsl.dialects.builtin import NoneAttr
from xdsl.ir import Attribute, Operation

from fma_dialect.ir import simple_op
from fma_dialect.permission import FAST, NONE, flag_set, flags_attribute
from fma_tools.text.float_ops import ELEMENTWISE, constant_type
from fma_tools.text.lexer import SUFFIX_ID
from fma_tools.text.locations import LocationParser

_VALUE = f"%{SUFFIX_ID}"
_OPERANDS = f"(?P<operands>{_VALUE}(?:, {_VALUE})*+)"
_FLAGS = "fastmath<(?P<flags>none|fast|(?:(?:{})(?:,(?!>)|(?=>)))++)>".format("|".join(FAST))
_SCALAR = r"(?P<type>b?f16|f32|f64)(?![\w$.])"
_CUSTOM = re.compile(rf"(?P<name>[a-z]++\.\w++) {_OPERANDS}(?: {_FLAGS})? : (?:{_SCALAR})?")
_GENERIC = re.compile(
    rf'"(?P<name>[a-z]++\.\w++)"\({_OPERANDS}\) <\{{fastmath = #arith\.{_FLAGS}\}}> : '
    rf"\({_SCALAR}(?P<more>(?:, (?P=type))*+)\) -> (?P=type)(?![\w$.])"
)
_CONSTANT = re.compile(r"arith\.constant (?!\s*\{)")


@cache
def _flags(text: str | None) -> FastMathFlagsAttr:
    if text is None or text == "none":
        return flags_attribute(NONE)
    return flags_attribute(FAST if text == "fast" else flag_set(*text.split(",")))


class FastParser(LocationParser):
    def _plain_op(self, start: int) -> Operation | None:
        """The op whose name is at `start`, up to its location. If None, the position is lost."""
        content = self.lexer.input.content
        if match := _CONSTANT.match(content, start):
            return self._constant(match.end())
        match = _CUSTOM.match(content, start) or _GENERIC.match(content, start)
        if match is None:
            return None
        names = match["operands"].split(", ")
        if ELEMENTWISE.get(match["name"]) != len(names):
            return None
        if match.re is _GENERIC and match["more"].count(",") + 1 != len(names):
            return None
        op_type = self.ctx.get_op(match["name"])
        self._resume_from(match.end())
        scalar = match["type"]
        type_: Attribute = self._builtin_float_types[scalar] if scalar else self.parse_type()
        operands = [self.ssa_values[name[1:]][0] for name in names if name[1:] in self.ssa_values]
        if [operand.type for operand in operands] != [type_] * len(names):
            return None
        return simple_op(op_type, operands, type_, {"fastmath": _flags(match["flags"])})

    def _constant(self, start: int) -> Operation | None:
        self._resume_from(start)
        value = self.parse_attribute()
        type_ = constant_type(value)
        if type_ is None or isinstance(type_, NoneAttr):
            return None
        return simple_op(ConstantOp, (), type_, {"value": value})
