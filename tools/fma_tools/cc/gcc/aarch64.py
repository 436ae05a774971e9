"""Splitting an FMA of AArch64 into a multiply and an add."""

import re

FMA = re.compile(r"fn?m(add|sub|la|ls|ad|sb)|fcmla|fml[as]l\w*")
MULTIPLY = re.compile(r"fn?mul")

# This says for each mnemonic whether it negates the product, and whether it negates the addend.
_SIGNS = {
    **dict.fromkeys(("fmadd", "fmla", "fmad"), (False, False)),
    **dict.fromkeys(("fmsub", "fmls", "fmsb"), (True, False)),
    **dict.fromkeys(("fnmsub", "fnmls", "fnmsb"), (False, True)),
    **dict.fromkeys(("fnmadd", "fnmla", "fnmad"), (True, True)),
}
_REGISTER = re.compile(r"([hsdvz])\d+(\.\w+)?")
_USES_OUR_REGISTER = re.compile(r"(?m)^(?![ \t]*[.#])(?:(?!//).)*\b[bhsdqvz]31\b")
_HAS_EARLY_ALLOCATOR = 14
_REACH_OF_TBZ, _LONGEST_SPLIT = 8192, 6
"""Both limits are numbers of instructions."""


def flags(version: int) -> list[str]:
    """Return the options that leave us a register for the product, and room for longer code."""
    # GCC sizes a jump table's entries for its own code, and its early allocator ignores -ffixed.
    early = ["-mearly-ra=none"] * (version >= _HAS_EARLY_ALLOCATOR)
    return ["-ffixed-v31", "-fno-jump-tables", *early]


def obstacle(text: str) -> str | None:
    """Say why no FMA of this assembly can be split safely, if that is so."""
    if _USES_OUR_REGISTER.search(text):
        return "the code uses v31"
    if re.search(r"\.(?:byte|2byte|hword)\t\(\.L\d+ - \.Lrtx", text):
        return "a jump table has no room for longer code"
    for function in text.split("%function"):
        mnemonics = re.findall(r"(?m)^\t([a-z]\w*)", function)
        length = sum(_LONGEST_SPLIT if FMA.fullmatch(each) else 1 for each in mnemonics)
        if length >= _REACH_OF_TBZ and {"tbz", "tbnz"} & set(mnemonics):
            return "a branch may not reach across longer code"
    return None


def split(mnemonic: str, operands: str) -> list[str] | None:
    """Return the instructions that replace an FMA, or None for an unknown form such as `fcmla`."""
    result, *sources = operands.split(", ")
    register = _REGISTER.fullmatch(result)
    if mnemonic not in _SIGNS or not register:
        return None
    product = f"{register[1]}31{register[2] or ''}"
    if register[1] == "z":
        return _split_scalable(mnemonic, result, sources, product) if sources[2:] else None
    left, right, addend = (*sources, result)[:3]
    negates_product, negates_addend = _SIGNS[mnemonic]
    if negates_addend:
        multiply = "fnmul" if negates_product else "fmul"
        return [f"{multiply}\t{product}, {left}, {right}", f"fsub\t{result}, {product}, {addend}"]
    add = "fsub" if negates_product else "fadd"
    return [f"fmul\t{product}, {left}, {right}", f"{add}\t{result}, {addend}, {product}"]


def _split_scalable(mnemonic: str, result: str, sources: list[str], product: str) -> list[str]:
    """Split an FMA of SVE, which changes only the lanes that its predicate names."""
    predicate, left, right = sources
    merging = f"{result}, {predicate}"
    # A `movprfx` may stand before the FMA, and must be followed by a destructive instruction. A
    # shift by 0 is one, and does nothing.
    lines = [f"lsl\t{merging}, {result}, #0"]
    accumulates = mnemonic.endswith(("la", "ls"))
    factor = (right if accumulates else result).partition(".")[0]
    # The multiply has the predicate too, so that a lane that is masked off raises no exception.
    lines += f"movprfx\tz31, {factor}", f"fmul\t{product}, {predicate}, {product}, {left}"
    lines += [] if accumulates else [f"mov\t{merging}, {right}"]
    negates_product, negates_addend = _SIGNS[mnemonic]
    lines += [f"fneg\t{merging}, {result}"] * negates_addend
    return [*lines, f"{'fsub' if negates_product else 'fadd'}\t{merging}, {result}, {product}"]


def with_constants(text: str) -> str:
    """Return the assembly as it is, since AArch64's split instructions read no constants."""
    return text
