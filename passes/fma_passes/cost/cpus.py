"""Finding the target for a CPU as LLVM describes it. This imports no xDSL, so it loads fast."""

import re
from dataclasses import replace
from functools import lru_cache

from fma_passes.cost.instruction_sets import (
    AARCH64,
    UNKNOWN,
    VECTOR,
    X86,
    X86_WITHOUT_FMA,
    InstructionSet,
    instruction_set,
)
from fma_passes.cost.targets import GPUS, Target, known_targets

_ALIASES = {
    r"sm_\d+\w?": "nvptx",
    r"gfx\d.*": "amdgpu",
    r"core-avx2|core_4th_gen_avx.*": "haswell",
    r"core_5th_gen_avx.*": "broadwell",
    "skx": "skylake-avx512",
    "cobalt-100": "neoverse-n2",
    r"apple-a1[4-9]": "apple-m1",
}
_GPUS = dict(zip(("nvptx", "amdgcn"), GPUS, strict=True))
# These CPU names stand for no particular core, or for a core with no FMA to time.
_NEEDS_NO_ROW = rf"|generic.*|loongarch\d+|ppc(32|64|64le)?|mvp|{X86_WITHOUT_FMA}"


@lru_cache(maxsize=256)
def target_for(cpu: str, tune: str, features: str, triple: str) -> Target | None:
    """Return the target for a CPU, or None for the generic target.

    An argument that the IR does not give is empty, and `features` is a list such as `+fma,-avx`.

    The timing is that of `tune`, or else of `cpu`. Which types have an FMA never depends on `tune`.
    """
    if not (cpu or tune or features):
        return None
    cpu, tune, rows = _row_name(cpu), _row_name(tune), known_targets()
    gpu = next((row for start, row in _GPUS.items() if triple.startswith(start)), cpu)
    if gpu in GPUS:
        return rows[gpu]
    listed = features.replace(",", " ").split()
    timing = next(
        (rows[name] for name in (tune, cpu) if name in rows and rows[name].add_ports), None
    )
    isa = instruction_set(cpu, listed, triple)
    types = _fma_types(isa, cpu, listed) if isa else None
    if types is None:
        return timing and replace(timing, fma_types=("f32", "f64"), vector_fma_types=())
    if not timing and not unknown_cpu(cpu, ""):
        timing = rows["x86-64-v3"] if isa is X86 else rows["aarch64"] if isa is AARCH64 else None
    name = cpu if cpu not in ("", "generic") else triple.partition("-")[0] or "CPU"
    target = timing if timing and types else Target(name=name, fma_types=())
    scalar = tuple(each for each in types if not each.startswith(VECTOR))
    vector = tuple(each.removeprefix(VECTOR) for each in types if each not in scalar)
    # Where the features took the FMA away, a remark must not blame the CPU.
    is_reduced = cpu in rows and not set(rows[cpu].fma_types) <= set(scalar)
    name = target.name + (" with these features" if is_reduced else "")
    return replace(target, name=name, fma_types=scalar, vector_fma_types=vector)


def surely_lacks_fma(cpu: str, features: str, triple: str) -> bool:
    """Whether the CPU is known to have no FMA.

    For an unknown instruction set that is only assumed, so its back end may still fuse.
    """
    target = target_for(cpu, "", features, triple)
    is_known = instruction_set(cpu, (), triple) is not UNKNOWN
    return is_known and target is not None and not (target.fma_types or target.vector_fma_types)


def unknown_cpu(cpu: str, tune: str) -> str | None:
    """The CPU whose timing `target_for` would have used, if there were a row for it."""
    for name in (tune, cpu):
        row = known_targets().get(_row_name(name))
        if row and row.fma_types:
            break
        if not re.fullmatch(_NEEDS_NO_ROW, name):
            return name
    return None


def _row_name(cpu: str) -> str:
    if (dashed := cpu.replace("_", "-")) in known_targets():
        return dashed
    return next((row for pattern, row in _ALIASES.items() if re.fullmatch(pattern, cpu)), cpu)


def _fma_types(isa: InstructionSet, cpu: str, features: list[str]) -> list[str] | None:
    """List the types that have an FMA, or return None if neither CPU nor features tell."""
    if isa is X86 and cpu and isa.cpu_features(cpu) is None:
        # All the old CPUs are known, so this is a new one. A list with SSE2 in it is complete.
        if not features:
            return None
        if "+sse2" not in features:
            cpu = "x86-64-v3"
    return isa.fma_types(cpu, features)
