"""What `fma-cc` decides is what runs: properties of its assembly and its programs."""

import re
import subprocess

import pytest

from fma_dialect.vocabulary import Kind
from fma_dialect.vocabulary.llvm import LLVM
from fma_passes import FuseFmaPass
from fma_tools.cc.back_end import SUM_WORDS
from fma_tools.ir.llvm_ir.document import LlvmDocument, all_functions, with_float_work
from fma_tools.pipeline.passes import run_pass
from fma_tools.text.source import Source
from support import c_programs, command, llvm, llvm_tool, runs_haswell, seeds

# Each back end's flags, and its FMAs.
TARGETS = {
    "x86": ("--target=x86_64-linux-gnu -march=haswell", r"vfn?m(add|sub)"),
    "aarch64": ("--target=aarch64-linux-gnu", r"fn?m(add|sub)\s|fml[as]\s"),
    "riscv": ("--target=riscv64-linux-gnu -march=rv64gcv", r"v?fn?m(add|sub|acc|sac)\."),
    "power": ("--target=powerpc64le-linux-gnu", r"(x[sv]|f)n?m(add|sub)"),
    "systemz": ("--target=s390x-linux-gnu -march=z14", r"m[as][de]br?\s|[vw]fn?m[as][sd]b\s"),
    "nvptx": ("--target=nvptx64 -march=sm_80", r"fma\."),
    "wasm": ("--target=wasm32 -msimd128 -mrelaxed-simd", r"f\d+x\d\.relaxed_n?madd"),
}
MODES = ("-ffp-contract=on", "-ffp-contract=fast", "-ffast-math")


def lines_with_an_fma(assembly, pattern):
    line, found = 0, set()
    for text in assembly.splitlines():
        if place := re.match(r"\s*\.loc\s+\d+ (\d+)", text):
            line = int(place[1])
        elif re.match(rf"\s+(?:{pattern})", text):
            found.add(line)
    return found


@pytest.mark.sampled(11)
@pytest.mark.parametrize("level", ["-O2", "-O0"])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("target", TARGETS)
def test_there_is_an_fma_only_where_a_remark_says_so(target, mode, level, tmp_path):
    flags, pattern = TARGETS[target]
    source, keep = tmp_path / "random.c", tmp_path / "all.keep"
    source.write_text(text := c_programs.arithmetic(f"{target}{mode}{level}"))
    keep.write_text("".join(f"random.c:{n + 1}\n" for n in range(text.count("\n"))))
    argv = [llvm_tool("clang"), *flags.split(), mode, level, "-g1", "-S", "-o", "-", source]

    kept = command("fma-cc", "--keep", keep, "-p", "fuse-fma", *argv)
    assert kept.returncode == 0 and not lines_with_an_fma(kept.stdout, pattern)
    done = command("fma-cc", "--remarks", "-p", "fuse-fma", *argv)
    assert done.returncode == 0 and "warning" not in done.stderr
    fused = set(map(int, re.findall(r"random.c:(\d+):.*\[fused\]", done.stderr)))
    # An op that LLVM merged, or hoisted out of a loop, has no line, and takes its neighbour's.
    placeless = len(re.findall(r"random.c: remark.*\[fused\]", done.stderr))
    found = lines_with_an_fma(done.stdout, pattern)
    assert len(found - fused - {0}) <= placeless and bool(found) == bool(fused or placeless)


@pytest.mark.seeded
@pytest.mark.parametrize("seed", seeds(3, 24))
def test_guard_decisions_decides_as_with_contraction_off(seed, tmp_path):
    runs_haswell()
    (source := tmp_path / "ways.c").write_text(c_programs.decisions(seed))
    argv = [
        llvm_tool("clang"),
        "-march=haswell",
        f"-O{seed % 3}",
        source,
        "-lm",
        "-o",
        tmp_path / "a",
    ]
    argv += [MODES[seed // 3 % 2]]

    def printed(*build):
        subprocess.run(build, check=True)
        return subprocess.check_output([tmp_path / "a"]).split()

    apart = printed(*argv, "-ffp-contract=off")
    command("fma-cc", "-p", "fuse-fma{guard=off}", *argv)
    fused = printed("true")
    done = command("fma-cc", "--remarks", "-p", "fuse-fma{guard=decisions}", *argv)
    assert printed("true") == apart != fused
    assert "[fused]" in done.stderr


@pytest.mark.seeded
@pytest.mark.parametrize("seed", seeds(3, 24))
def test_the_functions_that_are_not_read_would_change_nothing(seed):
    rounding = c_programs.decisions(seed, ways=8) + "int alone(int n) { return n * 3; }"
    flags = ("--target=x86_64-linux-gnu", "-march=haswell", f"-O{seed % 3}", MODES[seed // 3 % 2])
    text = llvm("clang", *flags, "-S", "-emit-llvm", "-xc", "-", "-o", "-", text=rounding)
    for guard in ("known", "decisions"):
        some, whole = (
            LlvmDocument(Source("in", text), c) for c in (with_float_work, all_functions)
        )
        assert len(some.functions) < len(whole.functions)
        for document in (some, whole):
            run_pass(FuseFmaPass(guard=guard), document)
        assert some.text() == whole.text() != text


def test_the_launchers_search_for_sums_follows_the_vocabulary():
    sums = [
        name
        for name, (kind, function) in LLVM.ops.items()
        if kind in (Kind.ADD, Kind.SUB, Kind.FMULADD) or function == "addf"
    ]
    assert len(sums) == 4 and all(any(word in name for word in SUM_WORDS) for name in sums)
