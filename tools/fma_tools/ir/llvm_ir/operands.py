"""Typed operands, and the record of an instruction that holds them."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from xdsl.ir import Attribute

from fma_tools.ir.llvm_ir.literals import POINTER, type_named

Field: TypeAlias = list[str]


class Operand(NamedTuple):
    """A value's name or a constant's text, with its type if that is written."""

    type: Attribute | None
    text: str


@dataclass(slots=True)
class Instruction:
    """An op to be built, once its operands are known."""

    op_name: str
    operands: list[Operand] = field(default_factory=list)
    result_type: Attribute | None = None
    """The type is None where it is simpler to learn it from the result's uses."""
    properties: dict[str, Attribute] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    """These are the labels of the instruction's successors."""
    incoming: dict[str, Operand] = field(default_factory=dict)
    """For a phi, this maps the label of each predecessor to the incoming value."""
    has_result: bool = True
    ends_block: bool = False


def type_of(tokens: Field) -> Attribute:
    return POINTER if "*" in tokens else type_named(tokens[0])


def typed_operand(part: Field) -> Operand:
    """Parse a type, any attributes, and a value. A constant expression keeps its keyword."""
    *before, value = part
    if value[0] == "(":
        keyword = next((each for each in ("splat", "getelementptr") if each in before), before[-1])
        # A newer LLVM's `nan(0x1)` is one token.
        value = keyword + value if keyword.endswith("nan") else f"{keyword} {value}"
    return Operand(type_of(before), value)


def type_text_of(tokens: Field) -> str:
    """Return the text of the type that the tokens start with, for a `DataLayout`."""
    if "*" in tokens:
        return "ptr"
    return " ".join(tokens[:3]) if tokens[1:2] == ["addrspace"] else tokens[0]
