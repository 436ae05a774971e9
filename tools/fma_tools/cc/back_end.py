"""What a back end may do with some IR. This works on the text, and so needs no xDSL."""

import re

from fma_tools.cc.jobs import Job

SUM_WORDS = ("fadd", "fsub", "fmuladd")
"""Each op of the vocabulary that can take a product has one of these in its text."""

_PERMISSION = re.compile(
    r'(\n  %(?:"[^"]*+"|\S++) = (?:\w*tail )?\w++(?> (?:reassoc|nnan|ninf|nsz|arcp))*+)'
    r" (contract|fast)\b"
)
_WITHOUT_CONTRACT = {"contract": "", "fast": " reassoc nnan ninf nsz arcp afn"}
# Older LLVMs, such as 19, fuse at will in a function that -ffast-math has marked so.
_FUSING_ATTRIBUTE = ('"unsafe-fp-math"="true"', '"unsafe-fp-math"="false"')
_FMULADD = re.compile(r"@llvm\.fmuladd\.\w++\((?:<[^>]++>|\w++) ")  # Not a declaration.
_CONSTRAINED = re.compile(r"@llvm\.experimental\.constrained\.(fmuladd|fadd|fsub)\.")
_TRIPLE = re.compile(r'\ntarget triple = "([^"]*)"')
_SETTING = re.compile(r'"target-(cpu|features)"="([^"]*)"')
_ATOMIC = re.compile(r"\b(?:atomic|atomicrmw|cmpxchg|fence) ")
_WITHOUT_LINES = re.compile(r"\ndefine (?![^\n]* !dbg )[^\n]*+(?>\n(?!\})[^\n]*+)*+")
_KEEPS_EXCEPTION_MODEL = 21


def permits_fusion(ir: str) -> bool:
    """Whether the IR may have a site that a pass is allowed to fuse."""
    has_both = "fmul " in ir and any(word in ir for word in SUM_WORDS)
    return bool(_FMULADD.search(ir) or (has_both and _PERMISSION.search(ir)))


def is_strict(ir: str) -> bool:
    """Whether the IR has sums as constrained intrinsics, which no pass reads."""
    return bool(_CONSTRAINED.search(ir))


def leaves_a_choice(ir: str) -> bool:
    """Whether a back end may fuse anything in the IR, once it has been optimised."""
    return bool(_FMULADD.search(ir)) or "constrained.fmuladd" in ir or has_permission(ir)


def has_choice_without_lines(ir: str) -> bool:
    """Whether something may fuse in a function that has no source lines, as under `nodebug`."""
    return any(map(leaves_a_choice, _WITHOUT_LINES.findall(ir)))


def has_permission(ir: str) -> bool:
    """Whether the IR has a flag or an attribute that `without_permission` would remove."""
    return _FUSING_ATTRIBUTE[0] in ir or bool(_PERMISSION.search(ir))


def has_no_fma(ir: str) -> bool:
    """Whether every function in the IR is for a CPU that is known to have no FMA."""
    if "+fma" in ir or "+fp-armv8" in ir:  # Not sure, and that spares a slow import.
        return False
    from fma_passes.cost.cpus import surely_lacks_fma

    triple, groups = _TRIPLE.search(ir), re.findall(r'\nattributes #[^\n]*"target-[^\n]*', ir)
    if triple is None or not groups:
        return False
    named = (dict(_SETTING.findall(group)) for group in groups)
    return all(surely_lacks_fma(n.get("cpu", ""), n.get("features", ""), triple[1]) for n in named)


def without_permission(ir: str) -> str:
    """Return the IR without `contract`, which each back end has its own ways to use."""
    ir = _PERMISSION.sub(lambda match: match[1] + _WITHOUT_CONTRACT[match[2]], ir)
    return ir.replace(*_FUSING_ATTRIBUTE)


def lost_option(job: Job, ir: str, version: int) -> str | None:
    """Return an option that the back end needs for this IR, and that Clang ignores for IR input."""
    if job.value("-mthread-model") == "single" and _ATOMIC.search(ir):
        return "-mthread-model single"
    if "vec-extabi" in job.values("-mabi="):
        return "-mabi=vec-extabi"
    model = job.value("-exception-model=")
    if version < _KEEPS_EXCEPTION_MODEL and model in ("sjlj", "wasm") and "personality" in ir:
        return f"-f{model}-exceptions"
    return None
