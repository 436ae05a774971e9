"""Print the table of targets, from LLVM 22's scheduling models and `measured_latencies.csv`.

python benchmarks/measure_targets.py > passes/fma_passes/cost/targets.csv
"""

import csv
import json
import re
import sys
from pathlib import Path
from typing import Any

from toolchain import run

X86 = """x86-64 x86-64-v2 x86-64-v3 x86-64-v4 haswell broadwell skylake cannonlake icelake-client
    tigerlake rocketlake alderlake raptorlake meteorlake arrowlake arrowlake-s lunarlake pantherlake
    wildcatlake novalake
    skylake-avx512 cascadelake cooperlake icelake-server sapphirerapids emeraldrapids graniterapids
    graniterapids-d diamondrapids gracemont sierraforest grandridge clearwaterforest
    znver1 znver2 znver3 znver4 znver5"""
ARM = """aarch64 neoverse-e1 neoverse-n1 neoverse-n2 neoverse-n3 neoverse-v1 neoverse-v2
    neoverse-v3 neoverse-v3ae neoverse-512tvb grace a64fx
    apple-m1 apple-m2 apple-m3 apple-m4 apple-m5
    cortex-a53 cortex-a55 cortex-a57 cortex-a72 cortex-a76 cortex-a77 cortex-a78 cortex-a510
    cortex-a520 cortex-a710 cortex-a715 cortex-a720 cortex-a725
    cortex-x1 cortex-x2 cortex-x3 cortex-x4 cortex-x925"""
ARCHITECTURES = {"x86_64": "x86", "aarch64": "aarch64"}
GPUS = {"nvptx": ("nvptx64", "sm_80"), "amdgpu": ("amdgcn-amd-amdhsa", "gfx942")}

# Each instruction reads its own result through the operand whose latency is wanted.
CHAINS = {
    "x86_64": {
        "add": "addsd %xmm1, %xmm0",
        "mul": "mulsd %xmm1, %xmm0",
        "fma": "vfmadd213sd %xmm2, %xmm1, %xmm0",
        "fma_addend": "vfmadd231sd %xmm2, %xmm1, %xmm0",
    },
    "aarch64": {
        "add": "fadd d0, d0, d1",
        "mul": "fmul d0, d0, d1",
        "fma": "fmadd d0, d0, d1, d2",
        "fma_addend": "fmadd d0, d1, d2, d0",
    },
}
LLVM_TYPES = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double"}
COLUMNS = """name architecture fma_types vector_fma_types add_latency chained_add_latency
    mul_latency fma_latency fma_addend_latency add_ports mul_ports fma_ports stores_stall_fma
    stalling_store_bits stalled_fma_slots splits_wide_ops free_abs free_swizzles source"""
ITERATIONS = 1000
# LLVM's models lack this. It was found by the clock.
STORES_STALL_FMA: dict[str, dict[str, Any]] = {
    "znver3": {},
    "znver4": {"stalling_store_bits": 512, "splits_wide_ops": "yes"},
    "znver5": {"stalling_store_bits": 512, "stalled_fma_slots": 2},
}


def is_native(assembly: str) -> bool:
    """Whether the FMA became an instruction, with no call and no change of precision."""
    instructions = " ".join(re.findall(r"^\s+([a-z][\w.]*)", assembly, re.MULTILINE))
    emulated = re.search(r"call|jmp|\bbl?\b|cvt|shl|sll", instructions)
    return re.search("fma", instructions) is not None and not emulated


def fma_types(triple: str, cpu: str, shape: str = "{}") -> list[str]:
    code = ""
    for name, element in LLVM_TYPES.items():
        type_ = shape.format(element)
        code += f"""define {type_} @of_{name}({type_} %a, {type_} %b, {type_} %c) {{
            %r = call {type_} @llvm.fma({type_} %a, {type_} %b, {type_} %c)
            ret {type_} %r
        }}"""
    assembly = run("llc-22", f"-mtriple={triple}", f"-mcpu={cpu}", text=code)
    _, *functions = assembly.split("-- Begin function")
    return [name for name, text in zip(LLVM_TYPES, functions, strict=True) if is_native(text)]


def simulate(triple: str, cpu: str, instruction: str) -> tuple[int, str]:
    """An instruction's latency, and the ports that it can use."""
    options = (f"-mtriple={triple}", f"-mcpu={cpu}", f"-iterations={ITERATIONS}", "--json")
    (region,) = json.loads(run("llvm-mca-22", *options, text=instruction))["CodeRegions"]
    pressure = region["ResourcePressureView"]["ResourcePressureInfo"]
    ports = sorted({entry["ResourceIndex"] for entry in pressure})
    return round(region["SummaryView"]["TotalCycles"] / ITERATIONS), " ".join(map(str, ports))


def corrections() -> dict[str, dict[str, str]]:
    """The timing of the CPUs for which LLVM's model is wrong, or is another core's."""
    text = Path(__file__).with_name("measured_latencies.csv").read_text(encoding="utf-8")
    rows = {row.pop("name"): row for row in csv.DictReader(text.splitlines())}
    for name, row in rows.items():
        if like := row["like"]:
            source = f"inferred from {like} ({row['source']}): {rows[like]['source']}"
            rows[name] = rows[like] | {"source": source}
    return rows


def cpu_row(triple: str, name: str) -> dict[str, Any]:
    cpu = "generic" if name == triple else name
    scalar = fma_types(triple, cpu)
    vector = [each for each in fma_types(triple, cpu, "<8 x {}>") if each not in scalar]
    row: dict[str, Any] = {"name": name, "architecture": ARCHITECTURES[triple], "source": "llc"}
    row |= {"fma_types": " ".join(scalar), "vector_fma_types": " ".join(vector)}
    if correction := corrections().get(name):
        row |= correction
    elif scalar:
        row["source"] = "llvm-mca"
        for kind, instruction in CHAINS[triple].items():
            row[f"{kind}_latency"], row[f"{kind}_ports"] = simulate(triple, cpu, instruction)
    if cpu in STORES_STALL_FMA:
        row |= {"stores_stall_fma": "yes", **STORES_STALL_FMA[cpu]}
        row["source"] += "; the stall by our own timing"
    return row


def main() -> None:
    table = csv.DictWriter(sys.stdout, COLUMNS.split(), extrasaction="ignore", lineterminator="\n")
    table.writeheader()
    table.writerows(cpu_row("x86_64", cpu) for cpu in X86.split())
    table.writerows(cpu_row("aarch64", cpu) for cpu in ARM.split())
    # A GPU takes abs as an operand modifier, and holds each lane in a register of its own.
    for name, machine in GPUS.items():
        free = {"free_abs": "yes", "free_swizzles": "yes"}
        types = " ".join(fma_types(*machine))
        table.writerow({"name": name, "fma_types": types, "source": "llc", **free})


if __name__ == "__main__":
    main()
