"""The shortcuts of `fma-cc` spare work, and never change what is fused."""

import re
import subprocess
from pathlib import Path

import pytest

from fma_passes.cost.thresholds import MANY_SITES
from support import BIN, ROOT, llvm_tool

FLAGS = ["--target=x86_64-linux-gnu", "-march=haswell", "-O2"]
FMA = re.compile(r"\bvfn?m(?:add|sub)\w+")
# It means the same as the default, but takes no shortcut.
THE_LONG_WAY = ["-p", "fuse-fma{when=faster guard=known}"]
HEADER = """\
typedef double number;
static inline number step(number a, number x, number y) { return a * x + y; }
#define STEP(a, x, y) ((a) * (x) + (y))
"""


def side_by_side(count):
    """So many unrelated sites, in a function that a loop calls."""
    sites = "".join(f"y[{n}] = a * x[{n}] + y[{n}]; touch();\n" for n in range(count))
    return f"""void touch(void);
__attribute__((noinline)) void f(double a, double *x, double *y) {{ {sites} }}
void g(int n, double a, double *x, double *y) {{ while (n--) f(a, x, y); }}"""


NO_GAIN = {
    "lone": "double f(double a, double x, double y) { return a * x - y; }",
    "constants": "float f(float x) { return -1.5f * x + 0.1f; }",
    "vector": "typedef float v __attribute__((vector_size(16)));"
    "v f(v x) { return x * 3 + (v){1, 2, 3, 4}; }",
    "header": "double f(int n, double x, double *c) {"
    "double s = 0; while (n--) s = step(s, x, c[n]); return s; }",
    "after a loop": "int g(void); double f(double a, double x) { while (g()); return a * x + 1; }",
    "few": side_by_side(MANY_SITES - 1),
}
GAIN = {
    "loop": "double f(int n, double x, double *c) {"
    "double s = 0; while (n--) s = s * x + c[n]; return s; }",
    "goto": "int g(void); double f(double s, double x) {"
    "again: s = s * x + 1; if (g()) goto again; return s; }",
    "chain": "double f(double x) { return ((0.1 * x + 0.2) * x + 0.3) * x + 0.4; }",
    "two steps": "double f(double x) { double y = x * x; return (y * 3 + 2) * y + 5; }",
    "many": side_by_side(MANY_SITES),
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("step.h").write_text(HEADER)


def build(code, *flags, options=()):
    """The assembly, and what was printed."""
    Path("a.c").write_text(f'#include "step.h"\n{code}\n')
    argv = [BIN / "fma-cc", *options, llvm_tool("clang"), *FLAGS, *flags, "-S", "a.c"]
    done = subprocess.run(argv, capture_output=True, text=True, check=True)
    return Path("a.s").read_text(), done.stderr


@pytest.mark.parametrize("name", NO_GAIN)
def test_a_file_that_cannot_gain_needs_no_passes(name, monkeypatch):
    expected, _ = build(NO_GAIN[name], options=THE_LONG_WAY)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    assembly, imports = build(NO_GAIN[name])
    assert assembly == expected and not FMA.search(assembly)
    assert "cc.no_gain" in imports and "cc.worker" not in imports


@pytest.mark.parametrize("name", GAIN)
def test_each_way_to_gain_reaches_the_passes(name):
    assembly, _ = build(GAIN[name])
    assert FMA.search(assembly) and assembly == build(GAIN[name], options=THE_LONG_WAY)[0]


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(ROOT.glob("benchmarks/failures/*.c")), ids=lambda p: p.name)
def test_real_programs_fuse_alike(path):
    code, folder = path.read_text(), f"-I{path.parent}"
    short, long = (build(code, folder, options=each)[0] for each in ((), THE_LONG_WAY))
    assert FMA.findall(short) == FMA.findall(long)


def test_the_link_gets_no_site_to_fuse():
    build(NO_GAIN["header"])
    argv = [BIN / "fma-cc", llvm_tool("clang"), *FLAGS, "-flto", "-c", "a.c"]
    subprocess.run(argv, check=True)
    linked = subprocess.check_output([llvm_tool("clang"), *FLAGS, "-S", "-xir", "a.o", "-o", "-"])
    assert b"vmulsd" in linked and not FMA.search(linked.decode())


def test_remarks_explain_a_file_that_cannot_gain():
    assembly, remarks = build(NO_GAIN["lone"], options=["--remarks"])
    assert "no inner loop or long chain" in remarks and assembly == build(NO_GAIN["lone"])[0]


@pytest.mark.parametrize("flags", ["-O0", "-O2 -g", "-Os", "-O2 -flto"])
def test_a_file_without_floats_is_compiled_once(flags):
    Path("a.c").write_text("int f(int n) { int unused; return n * n + 1; } // No double here.\n")
    argv = [llvm_tool("clang"), *FLAGS, *flags.split(), "-Wall", "-c", "a.c"]
    subprocess.run(argv, capture_output=True, check=True)
    theirs = Path("a.o").read_bytes()
    shown = subprocess.run([BIN / "fma-cc", *argv, "-v"], capture_output=True, text=True).stderr
    assert shown.count('"-cc1"') == shown.count("warning: unused") == 1
    assert Path("a.o").read_bytes() == theirs


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(
    "code",
    [
        "number f(number a, number x) { int unused; return a * x + a; }",
        # Clang alone folds this as if it were fused, and leaves no site in the optimised IR.
        "number f(void) { int unused; number a = (number)1 / 10; return STEP(a, 10, -1); }",
    ],
    ids=["site", "folded"],
)
def test_floats_that_the_source_does_not_name(code, level):
    assembly, messages = build(code, level, "-Wall")
    assert assembly == build(code, level, options=THE_LONG_WAY)[0] and not FMA.search(assembly)
    assert messages.count("warning: unused variable") == 1


def test_a_pragma_permits_fusion_in_a_file_that_names_no_float():
    code = "#pragma clang fp contract(fast)\nnumber f(number a, number x) { return a * x + a; }"
    assembly, _ = build(code)
    assert "vmulsd" in assembly and not FMA.search(assembly)
