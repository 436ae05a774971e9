"""`fma-check` on whole functions: loops, memory and calls, in MLIR and in LLVM IR."""

import pytest

from checking import run
from flow_programs import flow_program
from support import ROOT, command, llvm

ALL_FUSED = ("-p", "fuse-fma{guard=off target=generic}")
PROGRAMS = ROOT / "tests/data/check/programs.c"


@pytest.fixture
def compiled(tmp_path):
    def compiled(text, *flags):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.ll"
        options = ("--target=x86_64-linux-gnu", "-march=haswell", "-S", "-emit-llvm", *flags)
        llvm("clang", *options, "-xc", "-", "-o", path, text=text)
        return path

    return compiled


def harm(kernel):
    return [name for name, finding in kernel["findings"].items() if finding["harm"]]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_tells_a_c_programmer_where_fusion_is_dangerous(compiled, level):
    status, report = run(compiled(PROGRAMS.read_text(), level, "-g"), *ALL_FUSED)
    kernels = {kernel["function"]: kernel for kernel in report["kernels"]}
    kernels.pop("@dot", None)
    expected = {"@nan": ["new-nan"], "@jump": ["jump"], "@ok": []}
    assert (status, len(kernels), report["summary"]["changed"]) == (1, 10, len(report["kernels"]))
    assert {name: harm(kernel) for name, kernel in kernels.items()} == {
        name: expected[name.split("_")[0]] for name in kernels
    }
    finding = kernels["@jump_rank"]["findings"]["jump"]
    assert finding["blame"]["origin"] == "<stdin>:21:64"
    assert list(finding["example"]["inputs"]) == ["q", "n", "first"]
    assert len(kernels["@ok_range_reduction"]["inputs"]) == 1


def test_warns_of_sites_that_the_files_own_cpu_leaves_unfused(compiled):
    path = compiled((ROOT / "examples/rank.c").read_text(), "-march=x86-64")
    done = command("fma-check", path, "-p", "fuse-fma{guard=off}")
    assert done.returncode == 0 and "names: 1; add target=generic" in done.stderr
    done = command("fma-check", path, *ALL_FUSED)
    assert (done.returncode, done.stderr) == (1, "")


def test_tells_a_fortran_programmer_too(tmp_path):
    text = "integer function rank(q, n, first)\nreal(8) :: q\nrank = int(q*n - first)\nend\n"
    (source := tmp_path / "rank.f90").write_text(text)
    llvm("flang", "-g", "-S", "-emit-llvm", source, "-o", tmp_path / "rank.ll", text="")
    status, report = run(tmp_path / "rank.ll", *ALL_FUSED)
    assert (status, harm(report["kernels"][0])) == (1, ["jump"])


COPY = """typedef struct { double x, y; } P;
double f(P *a, P *b, double s) { P p = *a; if (s > 0) p = *%s; return p.x * s + p.y; }"""


@pytest.mark.parametrize(("source", "status"), [("b", 0), ("a", 1)])
def test_a_copied_struct_keeps_its_source_on_each_path(compiled, source, status):
    after = compiled((COPY % source).replace("p.x * s", "s * p.x"))
    assert run(compiled(COPY % "b"), after)[0] == status


@pytest.mark.parametrize(
    "pipeline", ["cse,fuse-fma", "convert-scf-to-cf,fuse-fma", "licm,dce", "scf-for-loop-unroll"]
)
@pytest.mark.parametrize("seed", range(3))
def test_removing_a_load_or_reshaping_a_loop_is_checked(tmp_path, pipeline, seed):
    kinds = ("mul-add", "add", "for", "load", "load", "store")
    (path := tmp_path / "f.mlir").write_text(flow_program(seed, kinds=kinds))
    status, report = run(path, "-p", pipeline)
    assert (status, report["summary"]["not_checked"]) == (0, 0)


LATE_FAULT = """func.func @f(%x: f64) -> f64 {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %late = arith.constant LATE : index
  %n = arith.constant 1000000 : index
  %r = scf.for %i = %0 to %n step %1 iter_args(%s = %x) -> f64 {
    %is_late = arith.cmpi eq, %i, %late : index
    %t = arith.addf %s, %x : f64
    %u = arith.select %is_late, %s, %t : f64
    scf.yield %u : f64
  }
  return %r : f64
}"""


def test_iterations_says_how_far_a_loop_is_run(tmp_path):
    paths = tmp_path / "before.mlir", tmp_path / "after.mlir"
    for path, late in zip(paths, ("20", "-1"), strict=True):
        path.write_text(LATE_FAULT.replace("LATE", late))
    status, report = run(*paths)
    assert status != 1 and report["kernels"][0]["loops_cut_at"] == 16
    assert run(*paths, "--iterations", 32)[0] == 1


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("const double t[2][2] = {{1, 2}, {3, 0.1}}", "3.0"),
        ("const float t[2][2] = {{1, 2}, {0.25, 4}}", "0.25"),
        ("const short t[2][2] = {{1, 2}, {-7, 4}}", "-7.0"),
        ("double t[2][2] = {{1, 2}, {3, 4}}", "1.0"),
    ],
)
def test_a_constant_table_is_no_input(compiled, table, expected):
    path = compiled(f"{table}; double f(double x, int i) {{ return t[i][0] * x + 0; }}")
    _, report = run(path, *ALL_FUSED, "--at", "1,1")
    assert report["kernels"][0]["values"][0]["before"] == expected
