import subprocess
import sys

import pytest

from fma_passes import FuseFmaPass, Target
from support import ROOT, counts, llvm_tool, parse

KERNELS = ROOT / "benchmarks/kernels"


def fused(text, target):
    module = parse(text)
    outcome = FuseFmaPass(target=target).run(module)
    assert not FuseFmaPass(target=target).run(module).changed
    return sorted(
        remark.partner.results[0].name_hint for remark in outcome.remarks if remark.applied
    )


@pytest.mark.parametrize(
    ("kernel", "target", "products"),
    [
        ("dot", "generic", ["v3"]),
        ("dot", "znver3", []),
        ("dot", "skylake", ["v3"]),
        ("horner", "znver3", ["v1"]),
        ("horner", "x86-64", []),
        ("moving_average", "generic", ["v3"]),
        ("moving_average", "haswell", ["v3"]),
        ("butterfly", "generic", ["v2", "v2", "v4", "v4", "v7"]),
        ("butterfly", "znver3", ["v10"]),
        ("butterfly", "skylake", ["v10", "v2", "v2", "v4", "v4"]),
        ("butterfly", "nvptx", ["v2", "v2", "v4", "v4", "v7"]),
        ("more/moments", "znver3", []),
    ],
)
@pytest.mark.parametrize("flags", [" fastmath<contract>", ""])
def test_choices(kernel, target, products, flags):
    text = (KERNELS / f"{kernel}.mlir").read_text().replace(" fastmath<contract>", flags)
    assert fused(text, target) == products


def test_stores_stall_fmas_on_zen_3_alone():
    text = (KERNELS / "more/cubic.mlir").read_text()
    assert [len(fused(text, target)) for target in ("znver3", "znver4")] == [2, 3]


def test_a_row_of_ones_own():
    ports = {"add_ports": (0,), "mul_ports": (0,), "fma_ports": (0,)}
    latencies = {"add_latency": 3, "mul_latency": 3, "fma_latency": 9, "fma_addend_latency": 3}
    slow_factor = Target(name="mine", fma_types=("f64",), **ports, **latencies)
    assert fused((KERNELS / "dot.mlir").read_text(), slow_factor) == ["v3"]
    assert fused((KERNELS / "horner.mlir").read_text(), slow_factor) == []


def sums(accumulators, length):
    names = [f"%s{index}" for index in range(accumulators)]
    steps = "".join(
        f"%p{i}.{j} = arith.mulf %x, %x : f64\n"
        f"%s{i}.{j + 1} = arith.addf %s{i}.{j}, %p{i}.{j} : f64\n"
        for i in range(accumulators)
        for j in range(length)
    )
    types = ", ".join(["f64"] * accumulators)
    starts = ", ".join(f"{name}.0 = %x" for name in names)
    ends = ", ".join(f"{name}.{length}" for name in names)
    loop = f"affine.for %i = 0 to 8 iter_args({starts}) -> ({types})"
    body = f"%r:{accumulators} = {loop} {{\n{steps}affine.yield {ends} : {types}\n}}"
    return f"func.func @f(%x: f64) {{\n{body}\nreturn\n}}"


@pytest.mark.parametrize(
    ("accumulators", "length", "fmas"), [(1, 300, 0), (3, 40, 0), (60, 2, 120)]
)
def test_large_bodies_are_bound_by_latency_or_by_ports(accumulators, length, fmas):
    module = parse(sums(accumulators, length))
    FuseFmaPass(target="znver3").run(module)
    assert counts(module)["math.fma"] == fmas


def test_the_table_is_what_the_script_measures():
    llvm_tool("llvm-mca")
    script = [sys.executable, ROOT / "benchmarks/measure_targets.py"]
    table = ROOT / "passes/fma_passes/cost/targets.csv"
    assert subprocess.check_output(script, text=True) == table.read_text()
