"""The benchmarks run. Nothing here looks at a time."""

import re
import shutil
import subprocess
import sys

import pytest

from support import ROOT, installed, llvm_tool, runs_haswell

FPCORE = """
(FPCore (x y) :name "Two products" (let ([p (* x y)]) (+ (- p (* 2 3)) (sqrt (+ (* y x) y)))))
(FPCore (x) (while (< x 1) ([x x (+ x 1)]) x)) ; left out
"""


def benchmark(name, *arguments):
    llvm_tool("clang")
    return subprocess.check_output(
        [sys.executable, ROOT / "benchmarks" / name, *arguments], text=True
    )


@pytest.mark.slow
def test_a_corpus_is_made_and_counted(tmp_path):
    (tmp_path / "small.fpcore").write_text(FPCORE)
    assert benchmark("fpcore_to_mlir.py", tmp_path, tmp_path / "corpus") == "1 functions\n"
    counts = dict(
        re.findall(r"^(\S.*?) +(\d+)$", benchmark("op_counts.py", tmp_path / "corpus"), re.M)
    )
    assert (counts["before"], counts["llc"], counts["fuse-fma"]) == ("4", "4", "3")


@pytest.mark.slow
def test_kernels_are_built_and_checked(tmp_path):
    shutil.copy(ROOT / "benchmarks/kernels/moving_average.mlir", tmp_path)
    output = benchmark("kernel_speed.py", tmp_path, "--rounds=2", "--target=znver3")
    assert re.search(r"^moving_average +3 ", output, re.M)


def test_c_kernels_are_built_and_checked():
    output = benchmark("c_speed.py", "-O2", "--only=hoisted", "--seconds=0")
    assert re.search(r"^\| `hoisted` (\| [\d.]+ ){3}\| 1\.00 \| [\d.]+ \|$", output, re.M)


def test_failures_are_built_and_run(tmp_path):
    runs_haswell()
    shutil.copy(ROOT / "benchmarks/failures/fade_out.c", tmp_path)
    assert "| 0 of 1 | 1 of 1 | 1 of 1 | 1 of 1 |" in benchmark("failures.py", tmp_path)


def test_failures_are_checked(tmp_path):
    runs_haswell()
    for name in ("split.c", "wire_format.c"):
        shutil.copy(ROOT / "benchmarks/failures" / name, tmp_path)
    output = benchmark("failures.py", "--check", tmp_path)
    assert "| split.c | 8 | harm |" in output and "| total named as harm |  | 1 of 2 |" in output


def test_failures_are_patched(tmp_path):
    runs_haswell()
    for tool in ("gcc", "patch"):
        installed(tool)
    shutil.copy(ROOT / "benchmarks/failures/fade_out.c", tmp_path)
    assert "after one hunt | 1 of 1 |" in benchmark("failures.py", "--patch", tmp_path)


def test_programs_are_built_and_timed(tmp_path):
    (program := tmp_path / "one.c").write_text('#include <stdio.h>\nint main() { puts("1"); }')
    output = benchmark("program_speed.py", program, "--rounds=1")
    assert re.search(r"^\| `one.c` (\| [\d.]+ ){5}\|$", output, re.M)
    assert re.search(r"^\| Geometric mean (\| [\d.]+ ){5}\|$", output, re.M)


def test_fortran_has_no_figure_for_on(tmp_path):
    llvm_tool("flang")
    installed("gfortran")
    (program := tmp_path / "one.f90").write_text("print *, 1.5\nend\n")
    output = benchmark("program_speed.py", program, "--rounds=1")
    assert re.search(r"^\| `one.f90` \| [\d.]+ \|  (\| [\d.]+ ){3}\|$", output, re.M)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("", "prints no number to check"),
        ('printf("%d", __GNUC__);', "computes a different result in the build 'gcc'"),
        ('puts("nan");', "computes a different result"),
    ],
)
def test_a_program_without_one_result_is_not_timed(tmp_path, capfd, body, message):
    (program := tmp_path / "odd.c").write_text(f"#include <stdio.h>\nint main() {{ {body} }}")
    with pytest.raises(subprocess.CalledProcessError):
        benchmark("program_speed.py", program)
    assert f"error: odd.c {message}" in capfd.readouterr().err
