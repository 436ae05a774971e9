"""One instruction's text, as the name, operands and properties of an op of the `llvm` dialect."""

import re
from collections.abc import Callable, Container, Sequence
from functools import cache

from xdsl.dialects.builtin import (
    DenseArrayBase,
    IntegerAttr,
    StringAttr,
    UnitAttr,
    VectorType,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute

from fma_dialect.ir import element_type
from fma_dialect.permission import FAST, flag_set
from fma_dialect.vocabulary.llvm import DYNAMIC_INDEX, FLOATS
from fma_tools.ir.llvm_ir.calls import parse_call
from fma_tools.ir.llvm_ir.literals import AGGREGATE, POINTER, lane_texts, number_of
from fma_tools.ir.llvm_ir.operands import (
    Field,
    Instruction,
    Operand,
    type_of,
    type_text_of,
    typed_operand,
)
from fma_tools.ir.llvm_ir.syntax import (
    FLAG_NAMES,
    LOCAL,
    NAME,
    STRING,
    UnsupportedSyntax,
    fields,
    inside,
)

_INTEGER_FLAGS = ("nuw", "nsw", "nusw", "exact", "disjoint", "nneg", "samesign", "inbounds")
_MODIFIERS = frozenset({*FLAG_NAMES, *_INTEGER_FLAGS, "volatile", "inalloca"})
_MARKS = {"disjoint": "isDisjoint", "volatile": "volatile_"}
_TAIL = ("tail", "musttail", "notail")
_PREDICATES = {
    "icmp": "eq ne slt sle sgt sge ult ule ugt uge",
    "fcmp": "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true",
}
_WITHOUT_RESULT = frozenset(
    {"store", "fence", "br", "switch", "indirectbr", "ret", "unreachable", "resume"}
    | {"catchret", "cleanupret"}
)
_CALLS = ("call", "invoke", "callbr")
# Anywhere but at the start, one of these shows that a second instruction has begun.
_ONLY_FIRST = _WITHOUT_RESULT | {*_CALLS, "="}
_LAST_IN_BLOCK = ("ret", "unreachable", "resume", "cleanupret", "indirectbr")
_FLOAT_OPS = ("fadd", "fsub", "fmul", "fdiv", "fneg")
_MUST_BE_KNOWN = ("phi", *_FLOAT_OPS)
# This pattern skips labels, tokens, and a type's name, which stands before `*` or another name.
_OPERAND_NAME = re.compile(rf"(?:label|token) %{NAME}|{STRING}|(%{NAME})(?!\*| %)")


def parse_instruction(code: str, values: Container[str]) -> Instruction:
    """Parse one instruction.

    `code` starts after any `%name =`. `values` holds the names that the function defines.
    """
    parts = [part for part in fields(code) if part[0][0] != "!"] if code else []
    head = parts[0][parts[0][0] in _TAIL :]
    opcode, count = head[0], 1
    while count < len(head) and head[count] in _MODIFIERS:
        count += 1
    modifiers, parts[0] = head[1:count], head[count:]
    _check_is_one_instruction(opcode, parts)
    if opcode in ("call", "invoke"):
        found = parse_call(opcode, parts[0], values)
    elif opcode in _PARSERS and parts[0][:1] != ["atomic"]:
        found = _PARSERS[opcode](opcode, parts)
    else:
        found = None
    if found is None or _misses_a_use(found, code, values):
        if found and opcode in _MUST_BE_KNOWN:
            raise UnsupportedSyntax(f"'{opcode}' has an operand that is not known")
        named = dict.fromkeys(name for name in LOCAL.findall(code) if name in values)
        found = Instruction(f"llvm.opaque_{opcode}", [Operand(None, name) for name in named])
    if found.op_name.startswith("llvm.opaque_") or " asm " in code:
        # The op keeps all its text but for its operands, so that two programs can be compared.
        words = " ".join(LOCAL.sub(lambda m: m[0] * (not m[1]), t) for p in parts for t in p)
        found.properties["code"] = StringAttr(words)
    if "label" in code and opcode != "phi":
        found.labels = _labels(parts)
    found.ends_block = bool(found.labels) or opcode in _LAST_IN_BLOCK
    found.has_result = not (_is_void(parts[0]) if opcode in _CALLS else opcode in _WITHOUT_RESULT)
    if modifiers:
        found.properties |= _properties_for(*modifiers)
    return found


def _check_is_one_instruction(opcode: str, parts: list[Field]) -> None:
    if not opcode.isidentifier() or any("/" in part for part in parts):
        raise UnsupportedSyntax("unknown syntax")
    for part in parts:
        if not _ONLY_FIRST.isdisjoint(part):
            # A call's attributes may hold "key"="value".
            pairs = zip(["=", *part], part, strict=False)
            if any(token in _ONLY_FIRST and before[0] + token != '"=' for before, token in pairs):
                raise UnsupportedSyntax("a line holds more than one instruction")


def _misses_a_use(instruction: Instruction, code: str, values: Container[str]) -> bool:
    """Whether the text uses a value that is not among the parsed operands.

    A pass would erase a value whose last use it cannot see.
    """
    named = [text for _, text in instruction.operands if text[0] == "%"]
    if code.count("%") <= len(named):
        return False
    return not {name for name in _OPERAND_NAME.findall(code) if name in values} <= set(named)


def _is_void(call: Field) -> bool:
    """Whether a call has no result. With typed pointers, a result's type may start with `void`."""
    return "void" in call and "*" not in call


@cache
def _properties_for(*modifiers: str) -> dict[str, Attribute]:
    names = [name for name in modifiers if name in FLAG_NAMES]
    if names:
        flags = FAST if "fast" in names else flag_set(*names)
        return FLOATS.properties(flags)
    return {name: UnitAttr() for word, name in _MARKS.items() if word in modifiers}


def _labels(parts: Sequence[Field]) -> list[str]:
    found = []
    for part in parts:
        for before, token in zip(["", *part], part, strict=False):
            if before == "label":
                found.append(token)
            elif token[0] == "[" and "label" in token:
                found += _labels(inside(token))
    return found


def _uniform(opcode: str, parts: list[Field]) -> Instruction:
    first = typed_operand(parts[0])
    if len(parts) != (1 if opcode in ("fneg", "freeze") else 2):
        raise UnsupportedSyntax(f"'{opcode}' has the wrong number of operands")
    others = (Operand(first.type, typed_operand(["", *part]).text) for part in parts[1:])
    is_float_op = opcode in _FLOAT_OPS
    if is_float_op and first.type is AGGREGATE:
        opcode = f"opaque_{opcode}"
    elif is_float_op and any(len(p) > 2 - at and p[-1][0] != "(" for at, p in enumerate(parts)):
        raise UnsupportedSyntax(f"'{opcode}' has a word that is not known")
    return Instruction(f"llvm.{opcode}", [first, *others], first.type)


def _compare(opcode: str, parts: list[Field]) -> Instruction:
    predicate = _PREDICATES[opcode].split().index(parts[0][0])
    found = _uniform(opcode, [parts[0][1:], *parts[1:]])
    type_ = found.result_type
    if isinstance(type_, VectorType):
        found.result_type = VectorType(i1, type_.shape, type_.scalable_dims)
    else:
        found.result_type = None if type_ is AGGREGATE else i1
    found.properties["predicate"] = _integer(predicate)
    return found


@cache
def _integer(number: int) -> Attribute:
    return IntegerAttr(number, i64)


def _cast(opcode: str, parts: list[Field]) -> Instruction:
    (part,) = parts
    to = part.index("to")
    return Instruction(f"llvm.{opcode}", [typed_operand(part[:to])], type_of(part[to + 1 :]))


def _three_operands(opcode: str, parts: list[Field]) -> Instruction:
    first, second, third = map(typed_operand, parts)
    result_type = second.type if opcode == "select" else first.type
    return Instruction(f"llvm.{opcode}", [first, second, third], result_type)


def _extract_element(opcode: str, parts: list[Field]) -> Instruction:
    vector, index = map(typed_operand, parts)
    element = element_type(vector.type) if isinstance(vector.type, VectorType) else None
    return Instruction(f"llvm.{opcode}", [vector, index], element)


def _shuffle(opcode: str, parts: list[Field]) -> Instruction | None:
    first, second, (mask_type, mask) = map(typed_operand, parts)
    if not isinstance(first.type, VectorType) or not isinstance(mask_type, VectorType):
        return None
    lanes = [number_of(lane, i32) for lane in lane_texts(mask, mask_type)]
    if len(lanes) != mask_type.get_shape()[0]:
        return None
    positions = [-1 if lane is None else int(lane) for lane in lanes]
    if not -1 <= min(positions) <= max(positions) < 2 * first.type.get_shape()[0]:
        return None
    result_type = VectorType(first.type.element_type, mask_type.shape, mask_type.scalable_dims)
    properties: dict[str, Attribute] = {"mask": DenseArrayBase.from_list(i32, positions)}
    return Instruction(f"llvm.{opcode}", [first, second], result_type, properties)


def _aggregate(opcode: str, parts: list[Field]) -> Instruction:
    count = 1 if opcode == "extractvalue" else 2
    position = DenseArrayBase.from_list(i64, [int(part[0]) % 2**32 for part in parts[count:]])
    operands = list(map(typed_operand, parts[:count]))
    return Instruction(f"llvm.{opcode}", operands, None, {"position": position})


def _load(opcode: str, parts: list[Field]) -> Instruction:
    return Instruction(
        "llvm.load", [typed_operand(parts[1])], type_of(parts[0]), _accessed(parts[0])
    )


def _store(opcode: str, parts: list[Field]) -> Instruction:
    return Instruction("llvm.store", list(map(typed_operand, parts[:2])), None, _accessed(parts[0]))


def _accessed(tokens: Field) -> dict[str, Attribute]:
    """Return the property that holds the text of a loaded or stored aggregate's type.

    One xDSL type stands for all structs and arrays, so their layout needs the text.
    """
    return {"elem_type": StringAttr(tokens[0])} if type_of(tokens) is AGGREGATE else {}


def _allocate(opcode: str, parts: list[Field]) -> Instruction:
    counts = [typed_operand(part) for part in parts[1:] if part[0] not in ("align", "addrspace")]
    return Instruction("llvm.alloca", counts, POINTER, {"elem_type": StringAttr(parts[0][0])})


def _offset(opcode: str, parts: list[Field]) -> Instruction:
    base, *indices = map(typed_operand, parts[1:])
    numbers = [number_of(index.text, i32) for index in indices]
    raw = [DYNAMIC_INDEX if n is None or abs(n) >= -DYNAMIC_INDEX else int(n) for n in numbers]
    dynamic = (index for index, n in zip(indices, raw, strict=True) if n == DYNAMIC_INDEX)
    properties = _offset_properties(type_text_of(parts[0]), *raw)
    return Instruction("llvm.getelementptr", [base, *dynamic], None, dict(properties))


@cache
def _offset_properties(element: str, *indices: int) -> dict[str, Attribute]:
    raw = DenseArrayBase.from_list(i32, indices)
    return {"elem_type": StringAttr(element), "rawConstantIndices": raw}


def _phi(opcode: str, parts: list[Field]) -> Instruction:
    found = Instruction("llvm.phi", result_type=type_of(parts[0]))
    # In a block that nothing reaches, it may have a type alone.
    for part in parts if parts[0][1:] else ():
        value, (label,) = inside(part[-1])
        found.incoming[label] = Operand(found.result_type, typed_operand(["", *value]).text)
    found.operands += found.incoming.values()
    return found


def _branch(opcode: str, parts: list[Field]) -> Instruction:
    if len(parts) == 1:
        return Instruction("llvm.br")
    return Instruction("llvm.cond_br", [typed_operand(parts[0])])


def _switch(opcode: str, parts: list[Field]) -> Instruction:
    cases = (number_of(part[-1], i64) for part in inside(parts[1][-1])[:-1])
    values = DenseArrayBase.from_list(i64, [int(case or 0) for case in cases])
    return Instruction("llvm.switch", [typed_operand(parts[0])], None, {"case_values": values})


def _return(opcode: str, parts: list[Field]) -> Instruction:
    return Instruction("llvm.return", [] if parts[0] == ["void"] else [typed_operand(parts[0])])


def _each(
    opcodes: str, parser: Callable[[str, list[Field]], Instruction | None]
) -> dict[str, Callable[[str, list[Field]], Instruction | None]]:
    return dict.fromkeys(opcodes.split(), parser)


_PARSERS = {
    **_each("fadd fsub fmul fdiv frem fneg freeze", _uniform),
    **_each("add sub mul sdiv udiv srem urem and or xor shl ashr lshr", _uniform),
    **_each("icmp fcmp", _compare),
    **_each("trunc zext sext fptrunc fpext fptosi fptoui sitofp uitofp", _cast),
    **_each("bitcast addrspacecast ptrtoint inttoptr", _cast),
    **_each("select insertelement", _three_operands),
    **_each("extractvalue insertvalue", _aggregate),
    "extractelement": _extract_element,
    "shufflevector": _shuffle,
    "load": _load,
    "store": _store,
    "alloca": _allocate,
    "getelementptr": _offset,
    "phi": _phi,
    "br": _branch,
    "switch": _switch,
    "ret": _return,
}
