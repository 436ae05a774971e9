"""Splitting an FMA of x86-64 into a multiply and an add."""

import re

FMA = re.compile(r"vfc?n?m(add|sub)\w+")
MULTIPLY = re.compile(r"vmul[sp][sdh]")

_MNEMONIC = re.compile(r"vf(n?)m(add|sub|addsub|subadd)(132|213|231)([sp][sdh])")
_OPERANDS = re.compile(r"([^{].*), (%[xyz]mm\d+), ((%[xyz]mm)\d+)(\{.*\})?")
_USES_OUR_REGISTER = re.compile(r"(?m)^(?![ \t]*\.)[^\n#]*\b[xyz]mm15\b")
_DIRECTIVES = {"d": "quad", "s": "long", "h": "short"}
_BYTES = {"d": 8, "s": 4, "h": 2}
_ONE = {"d": 0x3FF << 52, "s": 0x7F << 23, "h": 0xF << 10}
# Multiplying by these changes the signs of even and odd lanes, exactly.
_SIGNS = {"neg": (1, 1), "addsub": (1, 0), "subadd": (0, 1)}
_VECTOR_BYTES = 64


def flags(version: int) -> list[str]:
    """Return the options that leave us a register for the product."""
    return ["-ffixed-xmm15"]


def obstacle(text: str) -> str | None:
    """Say why no FMA of this assembly can be split safely, if that is so."""
    return "the code uses xmm15" if _USES_OUR_REGISTER.search(text) else None


def split(mnemonic: str, operands: str) -> list[str] | None:
    """Return the instructions that replace an FMA.

    None is returned for a form that is not known, such as FMA4's or one in Intel's syntax.
    """
    name, registers = _MNEMONIC.fullmatch(mnemonic), _OPERANDS.fullmatch(operands)
    if not name or not registers:
        return None
    is_negated, action, order, type_ = name.groups()
    third, second, first, width, mask = registers.groups("")
    # Only the third operand may be in memory, and only an instruction's leftmost one.
    left, right, addend = {
        "132": (third, first, second),
        "213": (second, first, third),
        "231": (third, second, first),
    }[order]
    product, is_in_memory = f"{width}15", not re.fullmatch(r"%[xyz]mm\d+", addend)
    # A lane that is masked off must raise no exception.
    zeroing = mask and mask.removesuffix("{z}") + "{z}"
    lines = [f"vmul{type_}\t{left}, {right}, {product}{zeroing}"]
    if action in ("addsub", "subadd"):
        if mask:
            return None
        signs = _label(action, type_[1]) + "(%rip)"
        if is_in_memory:
            lines += f"vmovups\t{signs}, {first}", f"vmul{type_}\t{addend}, {first}, {first}"
        else:
            lines.append(f"vmul{type_}\t{signs}, {addend}, {first}")
        return [*lines, f"vadd{type_}\t{first}, {product}, {first}"]
    if is_negated and action == "add" and not is_in_memory:
        return [*lines, f"vsub{type_}\t{product}, {addend}, {first}{mask}"]
    if is_negated:
        lines.append(f"vmul{type_}\t{_label('neg', type_[1])}(%rip), {product}, {product}")
    return [*lines, f"v{action}{type_}\t{addend}, {product}, {first}{mask}"]


def _label(signs: str, element: str) -> str:
    return f".Lsigns_{signs}_{element}"


def with_constants(text: str) -> str:
    """Return the assembly with the constants added that the split instructions read."""
    for name, signs in _SIGNS.items():
        for element, size in _BYTES.items():
            if (label := _label(name, element)) in text:
                pair = [hex(_ONE[element] | sign << 8 * size - 1) for sign in signs]
                lanes = ", ".join(pair * (_VECTOR_BYTES // size // 2))
                text += f"\t.section .rodata\n\t.balign {_VECTOR_BYTES}\n{label}:\n"
                text += f"\t.{_DIRECTIVES[element]} {lanes}\n"
    return text
