"""`target=native`: this machine's CPU, found without LLVM."""

import re
import subprocess
import sys
from functools import cache
from pathlib import Path

from fma_passes.cost.cpus import target_for
from fma_passes.cost.targets import Target, known_targets

# Models of family 6, in hexadecimal.
_INTEL = {
    "haswell": "3c 3f 45 46",
    "broadwell": "3d 47 4f 56",
    "skylake": "4e 5e 8e 9e a5 a6",
    "skylake-avx512": "55",
    "cannonlake": "66",
    "icelake-client": "7d 7e",
    "icelake-server": "6a 6c",
    "tigerlake": "8c 8d",
    "rocketlake": "a7",
    "alderlake": "97 9a",
    "raptorlake": "b7 ba bf",
    "meteorlake": "aa ac",
    "arrowlake": "b5 c5",
    "arrowlake-s": "c6",
    "lunarlake": "bd",
    "pantherlake": "cc",
    "wildcatlake": "d5",
    "sapphirerapids": "8f",
    "emeraldrapids": "cf",
    "graniterapids": "ad",
    "graniterapids-d": "ae",
    "gracemont": "be",
    "sierraforest": "af",
    "grandridge": "b6",
    "clearwaterforest": "dd",
}
_INTEL_FAMILIES = {0x12: "novalake", 0x13: "diamondrapids"}
# Patterns for implementer and part. Big cores come first: on a mixed chip they run the hot loops.
_ARM = {
    "cortex-x925": "41 d85",
    "cortex-x4": "41 d82",
    "cortex-x3": "41 d4e",
    "cortex-x2": "41 d48",
    "cortex-x1": "41 d4[4c]",
    "cortex-a725": "41 d87",
    "cortex-a720": "41 d81",
    "cortex-a715": "41 d4d",
    "cortex-a710": "41 d47",
    "cortex-a78": "41 d4[12b]",
    "cortex-a77": "41 d0d",
    "cortex-a76": "41 d0[be]",
    "cortex-a72": "41 d08",
    "cortex-a57": "41 d07",
    "cortex-a520": "41 d80",
    "cortex-a510": "41 d46",
    "cortex-a55": "41 d05",
    "cortex-a53": "41 d03",
    "neoverse-e1": "41 d4a",
    "neoverse-n1": "41 d0c",
    "neoverse-n2": "(41|6d) d49",
    "neoverse-n3": "41 d8e",
    "neoverse-v1": "41 d40",
    "neoverse-v2": "41 d4f",
    "neoverse-v3": "41 d84",
    "neoverse-v3ae": "41 d83",
    "a64fx": "46 001",
    "apple-m3": "61 04.",
    "apple-m2": "61 03.",
    "apple-m1": "61 ...",
}
# Linux's names for the features that matter, with LLVM's.
_FEATURES = {
    "fma": "fma",
    "fma4": "fma4",
    "avx512_fp16": "avx512fp16",
    "fphp": "fullfp16",
    "vfpv4": "vfp4",
}


@cache
def native_target() -> Target | None:
    """Return this machine's target, or None for the generic one if the system does not tell."""
    try:
        if sys.platform == "darwin":
            command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
            return target_of_mac(subprocess.check_output(command, text=True))
        cpuinfo = Path("/proc/cpuinfo").read_text(encoding="utf-8", errors="replace")
    except (OSError, subprocess.CalledProcessError):
        return None
    return target_of_cpuinfo(cpuinfo)


def target_of_mac(brand: str) -> Target | None:
    if not brand.startswith("Apple"):
        return None
    chips = {name: row for name, row in known_targets().items() if name.startswith("apple-")}
    return chips.get("-".join(brand.lower().split()[:2]), [*chips.values()][-1])


def target_of_cpuinfo(text: str) -> Target | None:
    """Return the target that the text of /proc/cpuinfo describes.

    The flags, not the model, say which types have an FMA, because a virtual machine may hide some.
    """

    def values(key: str) -> list[str]:
        return re.findall(rf"^{key}[ \t]*:[ \t]*(.*?)[ \t]*$", text, re.MULTILINE)

    def first(key: str) -> str:
        return next(iter(values(key)), "")

    flags = (first("flags") or first("Features")).split()
    features = [f"+{_FEATURES[flag]}" for flag in flags if flag in _FEATURES]
    if not flags:
        return None
    if vendor := first("vendor_id"):
        family, model = (
            int(n) if n.isdecimal() else 0 for n in map(first, ("cpu family", "model"))
        )
        tune = _x86_cpu(vendor, family, model, flags)
        # /proc/cpuinfo has no flag for AVX10.2.
        if "+avx512fp16" in features and tune in _INTEL_FAMILIES.values():
            features.append("+avx10.2")
        return target_for("x86-64", tune, ",".join(features), "x86_64")
    if implementers := values("CPU implementer"):
        cores = " ".join(map(" ".join, zip(implementers, values("CPU part"), strict=False)))
        cores = cores.replace("0x", "")
        tune = next((name for name, ids in _ARM.items() if re.search(rf"\b{ids}\b", cores)), "")
        triple = "aarch64" if "asimd" in flags else "arm"
        return target_for("generic", tune, ",".join(features), triple)
    return None


def _x86_cpu(vendor: str, family: int, model: int, flags: list[str]) -> str:
    if vendor in ("AuthenticAMD", "HygonGenuine") and family >= 0x17:
        if family == 0x19:
            return "znver4" if model >> 4 in (0x1, 0x6, 0x7, 0xA) else "znver3"
        if family > 0x19:
            return "znver5"
        return "znver2" if family == 0x17 and model >= 0x30 else "znver1"
    if vendor == "GenuineIntel":
        if family in _INTEL_FAMILIES:
            return _INTEL_FAMILIES[family]
        if (family, model) == (6, 0x55) and "avx512_vnni" in flags:
            return "cooperlake" if "avx512_bf16" in flags else "cascadelake"
        for name, models in _INTEL.items():
            if family == 6 and f"{model:x}" in models.split():
                return name
        if "avx_vnni" in flags:
            return "alderlake"
    return "x86-64-v4" if "avx512f" in flags else "x86-64-v3"
