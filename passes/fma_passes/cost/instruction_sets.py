"""Which types have an FMA instruction, from LLVM's triple, CPU name and features."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from fma_passes.cost.targets import known_targets

X86_WITHOUT_FMA = (
    r"generic|x86-64(-v2)?|i\d86|pentium.*|prescott|nocona|yonah|core2|penryn|nehalem|westmere"
    r"|(sandy|ivy)bridge|corei7.*|core-avx-i|core_(2|2nd|3rd|aes|i7)_.*|atom.*|bonnell|slm"
    r"|silvermont|goldmont.*|tremont|lakemont|k[68].*|athlon.*|opteron.*|amdfam10|barcelona"
    r"|btver\d|geode|winchip.*|c3.*"
)
VECTOR = "vector-"
"""The prefix of a type that has an FMA only in vectors."""
_WITHOUT_THE_USUAL_FPU = ("soft-float", "spe", "efpu2")


class InstructionSet(NamedTuple):
    """One architecture's features, as far as they bear on its FMAs."""

    name: str
    triples: str
    """A pattern for the start of the triple."""
    types: Mapping[str, str]
    """For each type, the features that give it an FMA: `a+b` is both, and `a|b` is either."""
    implies: tuple[str, ...] = ()
    """Chains of features, in which each feature implies the next."""
    cpus: Mapping[str, str] = {}
    """The features of CPUs that have no row. The first pattern that matches counts."""
    baseline: str = ""
    """The features of any other CPU."""

    def cpu_features(self, cpu: str) -> list[str] | None:
        """List a CPU's features, or return None if it is not known to be of this architecture."""
        row = known_targets().get(cpu)
        if row and row.architecture == self.name:
            types = [*row.fma_types, *(VECTOR + name for name in row.vector_fma_types)]
            return [self.types[name].partition("|")[0] for name in types]
        matches = (names for pattern, names in self.cpus.items() if re.fullmatch(pattern, cpu))
        return next((names.split() for names in matches), None)

    def knows(self, feature: str) -> bool:
        return any(feature in chain.split() for chain in self.implies)

    def fma_types(self, cpu: str, features: Iterable[str]) -> list[str]:
        """List the types that have an FMA on this CPU with these features.

        As in LLVM, `+f` enables all that `f` implies, and `-f` disables all that implies `f`.
        """
        own = self.cpu_features(cpu)
        enabled = self._needs(*(self.baseline.split() if own is None else own))
        for feature in features:
            name = feature.lstrip("+-")
            if not feature.startswith("-"):
                enabled |= self._needs(name)
            elif name in enabled:
                enabled = {each for each in enabled if name not in self._needs(each)}
        if not enabled.isdisjoint(_WITHOUT_THE_USUAL_FPU):
            return []
        return [
            name
            for name, rule in self.types.items()
            if any(enabled.issuperset(way.split("+")) for way in rule.split("|"))
        ]

    def _needs(self, *features: str) -> set[str]:
        """The features, and all that they imply."""
        found = set(features)
        for chain in map(str.split, self.implies):
            for feature in found.intersection(chain):
                found.update(chain[chain.index(feature) :])
        return found if len(found) == len(set(features)) else self._needs(*found)


X86 = InstructionSet(
    "x86",
    r"x86|amd64|i\d86",
    {"f16": "avx512fp16", "f32": "fma|fma4", "f64": "fma|fma4", VECTOR + "bf16": "avx10.2"},
    (
        "avx10.2-512 avx10.2 avx10.1-512 avx10.1 avx512fp16 avx512bw avx512f fma avx",
        *(f"avx512{name} avx512f avx2 avx" for name in ("vl", "dq", "cd", "vnni")),
        "xop fma4 avx sse4.2 sse4.1 ssse3 sse3 sse2 sse",
    ),
    {X86_WITHOUT_FMA: "", "bdver1": "fma4", r"bdver\d": "fma fma4", "kn[lm]|mic_avx512": "fma"},
)
ARM = InstructionSet(
    "arm",
    r"arm(?!64)|thumb",
    {"f16": "fullfp16", "f32": "vfp4d16sp", "f64": "vfp4d16sp+fp64"},
    (
        "mve.fp fullfp16 fp-armv8d16sp vfp4d16sp vfp3d16sp vfp2sp fpregs",
        "fp-armv8 fp-armv8d16 vfp4d16 vfp3d16 vfp2 fp64",
        "fp-armv8 fp-armv8sp fp-armv8d16sp",
        "fp-armv8 vfp4 vfp4d16 vfp4d16sp",
        "vfp4 vfp4sp vfp4d16sp",
        "vfp4 vfp3 vfp3d16",
    ),
    {
        r"cortex-(a[89]|m[013]|m0plus|m23|r[4578]f?)|arm\d.*": "",
        r"cortex-m(4|33|35p)": "vfp4d16sp",
        r"cortex-(a[57]|a1[257])|krait|swift": "vfp4",
        r"cortex-m(52|55|85)": "fp-armv8d16 fullfp16",
        r"cortex-(a\d\d.*|x.*|m7|r52.*)|neoverse-.*": "fp-armv8",
    },
)
AARCH64 = InstructionSet(
    "aarch64",
    r"aarch64|arm64",
    {"f16": "fullfp16", "f32": "fp-armv8", "f64": "fp-armv8"},
    ("sve2 sve fullfp16 fp-armv8", "fp16fml fullfp16", "neon fp-armv8"),
    {
        r"apple-a([789]|10)|cortex-a(3[45]|73)": "neon",
        r"(apple-|ampere|c1-|oryon|cortex-(a[3-7]\d|x)).*": "fullfp16",
    },
    baseline="neon",
)
# LoongArch has the same names for its features.
RISCV = InstructionSet(
    "riscv",
    r"riscv|loongarch",
    {"f16": "zfh|zhinx", "f32": "f|zfinx", "f64": "d|zdinx"},
    ("v d f", "lasx lsx d", "zfh f", "zdinx zfinx", "zhinx zfinx"),
    {
        r"sifive-(x\d+|p870)|spacemit-.*|tt-ascalon.*": "d zfh",
        r"sifive-([up]\d+|s54|s76)|xiangshan-.*|veyron-.*|andes-[an]x.*|mips-p8700": "d",
        r"sifive-e(24|34|76)": "f",
        r"la\d64|loongarch64|generic-la64": "d",
    },
)
_ALWAYS = InstructionSet(
    "always",
    r"powerpc(?!spe)|ppc|s390x|systemz",
    {"f32": "hard-float", "f64": "hard-float"},
    cpus={r"e500|8548": "spe"},
    baseline="hard-float",
)
_WASM = InstructionSet(
    "wasm", r"wasm", dict.fromkeys((VECTOR + "f32", VECTOR + "f64"), "relaxed-simd")
)
UNKNOWN = InstructionSet("unknown", r"", {})
"""Any other architecture. It is taken to have no FMA, since a missing FMA would become a call."""
_ALL = (X86, AARCH64, ARM, RISCV, _ALWAYS, _WASM, UNKNOWN)


def instruction_set(cpu: str, features: Iterable[str], triple: str) -> InstructionSet | None:
    """Find the architecture by the triple. Without a triple, go by the CPU or else the features."""
    if triple:
        return next((each for each in _ALL if re.match(each.triples, triple)), None)
    names = [feature.lstrip("+-") for feature in features]
    if any(name.startswith("vfp") for name in names):
        return ARM
    by_cpu = [each for each in _ALL if cpu != "generic" and each.cpu_features(cpu) is not None]
    by_features = [each for each in _ALL if any(map(each.knows, names))]
    return next(iter(by_cpu + by_features), None)
