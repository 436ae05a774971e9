"""Print the table of targets, from LLVM 22's scheduling models.

python benchmarks/measure_targets.py > passes/fma_passes/cost/targets.csv
"""

import csv
import json
import re
import sys
from typing import Any

from toolchain import run

X86 = """x86-64 x86-64-v2 x86-64-v3 x86-64-v4 haswell broadwell skylake cannonlake icelake-client
    tigerlake rocketlake alderlake raptorlake meteorlake arrowlake arrowlake-s lunarlake pantherlake
    skylake-avx512 cascadelake cooperlake icelake-server sapphirerapids emeraldrapids graniterapids
    graniterapids-d diamondrapids sierraforest clearwaterforest
    znver1 znver2 znver3 znver4 znver5"""
ARM = """neoverse-e1 neoverse-n1 neoverse-n2 neoverse-n3 neoverse-v1 neoverse-v2 neoverse-v3
    neoverse-v3ae neoverse-512tvb"""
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
COLUMNS = """name fma_types add_latency mul_latency fma_latency fma_addend_latency
    add_ports mul_ports fma_ports stores_stall_fma free_abs free_swizzles"""
ITERATIONS = 1000
# LLVM's models lack this. It was found by the clock, with kernel_speed.py.
STORES_STALL_FMA = ("znver3",)


def has_native_fma(triple: str, cpu: str, type_: str) -> bool:
    """Whether the FMA compiles to an instruction, with no call and no change of precision."""
    code = f"""define {type_} @f({type_} %a, {type_} %b, {type_} %c) {{
        %r = call {type_} @llvm.fma({type_} %a, {type_} %b, {type_} %c)
        ret {type_} %r
    }}"""
    assembly = run("llc-22", f"-mtriple={triple}", f"-mcpu={cpu}", text=code)
    instructions = " ".join(re.findall(r"^\s+([a-z][\w.]*)", assembly, re.MULTILINE))
    emulated = re.search(r"call|jmp|\bbl?\b|cvt|shl|sll", instructions)
    return re.search("fma", instructions) is not None and not emulated


def fma_types(triple: str, cpu: str) -> str:
    return " ".join(
        name for name, type_ in LLVM_TYPES.items() if has_native_fma(triple, cpu, type_)
    )


def simulate(triple: str, cpu: str, instruction: str) -> tuple[int, str]:
    """An instruction's latency, and the ports that it can use."""
    options = (f"-mtriple={triple}", f"-mcpu={cpu}", f"-iterations={ITERATIONS}", "--json")
    (region,) = json.loads(run("llvm-mca-22", *options, text=instruction))["CodeRegions"]
    pressure = region["ResourcePressureView"]["ResourcePressureInfo"]
    ports = sorted({entry["ResourceIndex"] for entry in pressure})
    return round(region["SummaryView"]["TotalCycles"] / ITERATIONS), " ".join(map(str, ports))


def cpu_row(triple: str, cpu: str) -> dict[str, Any]:
    row: dict[str, Any] = {"name": cpu, "fma_types": fma_types(triple, cpu)}
    if cpu in STORES_STALL_FMA:
        row["stores_stall_fma"] = "yes"
    for kind, instruction in CHAINS[triple].items() if row["fma_types"] else ():
        row[f"{kind}_latency"], row[f"{kind}_ports"] = simulate(triple, cpu, instruction)
    return row


def main() -> None:
    table = csv.DictWriter(sys.stdout, COLUMNS.split(), extrasaction="ignore", lineterminator="\n")
    table.writeheader()
    table.writerows(cpu_row("x86_64", cpu) for cpu in X86.split())
    table.writerows(cpu_row("aarch64", cpu) for cpu in ARM.split())
    # A GPU takes abs as an operand modifier, and holds each lane in a register of its own.
    for name, machine in GPUS.items():
        free = {"free_abs": "yes", "free_swizzles": "yes"}
        table.writerow({"name": name, "fma_types": fma_types(*machine), **free})


if __name__ == "__main__":
    main()
