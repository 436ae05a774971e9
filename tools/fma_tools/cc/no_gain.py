"""A fast path for a file in which `when=faster` is sure to fuse nothing.

It edits the IR's text.

    %s = fmuladd(%a, %b, %c)   ->   %p = fmul %a, %b      %s = fadd %p, %c

That spares reading the file into xDSL, which takes about as long as compiling it. A site can pay
only outside headers, and only in a loop, in a chain of sites, or among many. The tests here are
coarser than those of `payoff.py`, and every doubt sends the file to the passes.
"""

import re
from collections.abc import Iterator

from fma_passes.cost.thresholds import MANY_SITES
from fma_tools.cc.back_end import has_permission
from fma_tools.ir.llvm_ir.debug_info import DebugInfo
from fma_tools.ir.llvm_ir.use_lists import without_shared_use_lists

_FOR_A_CPU = re.compile(r'\ntarget triple = "(?:x86_64|i\d86|aarch64|arm64|riscv)')
_BODY = re.compile(r"\ndefine [^\n]*+(\n(?>[^}\n][^\n]*+\n|\n)*+)")
_OPERAND = r"(?P=type) (?:noundef )?(%[-\w$.]++|[-+.\w]++|splat \([^()]++\)|<[^<>]++>)"
# A call with flags, with other attributes or of another type does not match.
_SITE = re.compile(
    r"\n  (%[-\w$.]++) = (?:tail )?call (?:noundef )?"
    r"(?P<type>float|double|<\d++ x (?:float|double)>) @llvm\.fmuladd\.\w++"
    rf"\({_OPERAND}, {_OPERAND}, {_OPERAND}\)(?: #\d++)?(, !dbg !\d++)?(?=\n)"
)
_NAME = r'(?:[-\w$.]++|"[^"]*+")'
_LABEL_OR_JUMP = re.compile(rf"\n({_NAME}):|label %({_NAME})")
_DEFINITION = re.compile(rf"\n  (%{_NAME}) = (?!load )([^\n]*+)")
_VALUE = re.compile(rf"%{_NAME}")
_PRODUCT = "%fma.product."


def without_sites(ir: str) -> str | None:
    """Return the IR with each `fmuladd` split, or None if the passes have to decide."""
    if not _FOR_A_CPU.search(ir) or has_permission(ir) or " reassoc " in ir or _PRODUCT in ir:
        return None
    debug_info, position = DebugInfo(ir), 0
    parts: list[str] = []
    for body in _BODY.finditer(ir):
        sites = list(_SITE.finditer(ir, *body.span(1)))
        if len(sites) != body[1].count(".fmuladd."):
            return None
        if _may_pay([site for site in sites if not _is_in_header(site[0], debug_info)], body):
            return None
        for index, site in enumerate(sites):
            result, type_, a, b, c, place = site.groups("")
            parts += (
                ir[position : site.start()],
                f"\n  {_PRODUCT}{index} = fmul {type_} {a}, {b}{place}",
                f"\n  {result} = fadd {type_} {_PRODUCT}{index}, {c}{place}",
            )
            position = site.end()
    return without_shared_use_lists("".join((*parts, ir[position:]))) if parts else None


def _is_in_header(site: str, debug_info: DebugInfo) -> bool:
    return any(not debug_info.is_main_file(place.file) for place in debug_info.places(site)[:1])


def _may_pay(sites: list[re.Match[str]], body: re.Match[str]) -> bool:
    if not sites:
        return False
    if len(sites) >= MANY_SITES:
        return True
    offsets = [site.start() - body.start(1) for site in sites]
    if any(start <= offset < end for start, end in _backward_jumps(body[1]) for offset in offsets):
        return True
    return _is_chained({site[1] for site in sites}, body[1])


def _backward_jumps(body: str) -> Iterator[tuple[int, int]]:
    """Yield the offsets that each backward jump spans. Every loop lies within such spans."""
    labels: dict[str, int] = {}
    for match in _LABEL_OR_JUMP.finditer(body):
        if match[1]:
            labels[match[1]] = match.start()
        elif match[2] in labels:
            yield labels[match[2]], match.start()


def _is_chained(results: set[str], body: str) -> bool:
    """Whether one of these values is computed from another, with no memory between them."""
    definitions = dict(_DEFINITION.findall(body))
    pending, seen = list(results), set[str]()
    while pending:
        operands = set(_VALUE.findall(definitions.get(pending.pop(), "")))
        if operands & results:
            return True
        pending += operands - seen
        seen |= operands
    return False
