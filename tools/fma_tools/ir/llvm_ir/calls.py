"""The text of a call, as an op: a call, or the op that an intrinsic stands for."""

import re
from collections.abc import Container
from functools import cache

from xdsl.dialects.builtin import StringAttr, SymbolRefAttr
from xdsl.ir import Attribute

from fma_dialect.vocabulary import meaning_of_name
from fma_dialect.vocabulary.operand_counts import OPERAND_COUNTS
from fma_tools.ir.llvm_ir.literals import AGGREGATE
from fma_tools.ir.llvm_ir.operands import Field, Instruction, Operand, typed_operand
from fma_tools.ir.llvm_ir.syntax import LOCAL, NAME, UnsupportedSyntax, inside, unquoted

_OVERLOAD = re.compile(r"b?f\d+|ppcf128|i\d+|p\d\w*|(?:nx)?v\d\w+")
_FUNCLET = re.compile(rf'\[\s*"funclet"\s*\(token %{NAME}\)\s*\]')


def parse_call(opcode: str, tokens: Field, values: Container[str]) -> Instruction | None:
    callees = (
        index
        for index, token in enumerate(tokens[:-1])
        if tokens[index + 1][0] == "(" and (token[0] in '@"' or token in values)
    )
    if (index := next(callees, None)) is None:
        return None
    callee, arguments, *rest = tokens[index:]
    operands = [typed_operand(part) for part in inside(arguments) if part[0] != "metadata"]
    bundles = " ".join(token for token in rest if token[0] == "[")
    # Each call in a Windows handler has a `funclet` bundle, which says only where it stands.
    if bundles and not _FUNCLET.fullmatch(bundles):
        if _intrinsic_name(callee) in ("llvm.intr.fma", "llvm.intr.fmuladd"):
            raise UnsupportedSyntax(f"'{callee}' has an operand bundle")
        named = (name for name in LOCAL.findall(bundles) if name in values)
        return Instruction(f"llvm.opaque_{opcode}", operands + [Operand(None, n) for n in named])
    if callee[0] != "@":
        if callee in values:
            return Instruction(f"llvm.{opcode}", [Operand(None, callee), *operands])
        return Instruction(f"llvm.{opcode}", operands, None, {"asm_string": StringAttr(callee)})
    if opcode == "invoke" or not callee.startswith("@llvm."):
        return Instruction(f"llvm.{opcode}", operands, None, {"callee": _symbol(callee)})
    name = _intrinsic_name(callee)
    if (count := OPERAND_COUNTS.get(meaning_of_name(name).kind)) is None:
        return Instruction(name, operands)
    if len(operands) != count or any(each.type != operands[0].type for each in operands):
        raise UnsupportedSyntax(f"'{callee}' has the wrong operands")
    return None if operands[0].type is AGGREGATE else Instruction(name, operands, operands[0].type)


@cache
def _symbol(name: str) -> Attribute:
    return SymbolRefAttr(unquoted(name[1:]))


@cache
def _intrinsic_name(callee: str) -> str:
    words = callee.removeprefix("@llvm.").split(".")
    while words and _OVERLOAD.fullmatch(words[-1]):
        words.pop()
    return "llvm.intr." + ".".join(words)
