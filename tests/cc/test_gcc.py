"""`fma-cc` in front of GCC: keep lists, and the FMAs that a hunt splits."""

import os
import re
import subprocess
from itertools import product
from pathlib import Path

import pytest

from fma_tools.keep import HUNT_VARIABLE
from fma_tools.keep.bisection import BisectionRun
from fma_tools.keep.lists import Place
from support import PATH, installed, runs_haswell

FMA = re.compile(r"\t(?:vfn?m(?:add|sub)\w+|fn?m(?:add|sub|la|ls|ad|sb))\t")
ARM = "aarch64-linux-gnu-gcc"
SUMS = ["a*b + c", "a*b - c", "c - a*b", "-(a*b) - c", "a*k + c", "c - a*k", "a*b + k", "a*b - a"]
MAIN = """
#include <stdio.h>
int main(void) {
  static const double special[] = {0, -0., 1, -1};
  for (unsigned f = 0; f < sizeof cases / sizeof *cases; f++) {
    static T x[3][N], r[N];
    for (int i = 0; i < 3 * N; i++) {
      int row = i % 3, lane = i / 3;
      x[row][lane] = lane < 64 ? special[lane >> 2 * row & 3] : (i * 37 % 101 - 50) / 7.;
      r[lane] = lane;
    }
    cases[f](N, r, x[0], x[1], x[2], 0.3);
    for (int i = 0; i < N; i++) printf("%u %a\\n", f, (double)r[i]);
  }
}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", PATH)


def run(*argv, status=0, text=""):
    done = subprocess.run(argv, input=text, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def in_a_hunt(lines, *build):
    """Run the build as a hunt does that has unfused these lines of a.c."""
    os.mkdir(folder := os.path.abspath(f"run-{len(os.listdir())}"))
    BisectionRun(folder).write_request(
        [Place(os.path.realpath("a.c"), line) for line in lines], "first"
    )
    return run("env", f"{HUNT_VARIABLE}={folder}", "fma-cc", *build)


def loops():
    """Each sum in a vector loop, a scalar one and under a condition; and lanes that alternate."""
    reads = "T a = x[i], b = y[i], c = z[i];"
    shapes = ["r[i] = {};", 'r[i] = {}; asm volatile ("" ::: "memory");', "if (c > 0) r[i] = {};"]
    bodies = [f"i++) {{ {reads} {shape.format(each)} }}" for each, shape in product(SUMS, shapes)]
    pair = "i += 2) {{ r[i] = x[i]*y[i] {} z[i]; r[i+1] = x[i+1]*y[i+1] {} z[i+1]; }}"
    bodies += [pair.format(*signs) for signs in ("-+", "+-")]
    header = "void f{}(int n, T *restrict r, T *x, T *y, T *z, T k) {{ for (int i = 0; i < n; {} }}"
    lines = [header.format(*each) for each in enumerate(bodies)]
    names = ", ".join(f"f{number}" for number in range(len(lines)))
    Path("a.c").write_text("\n".join([*lines, f"__typeof__(f0) *cases[] = {{{names}}};", MAIN]))
    return range(1, len(lines) + 1)


@pytest.mark.sampled(6)
@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("gcc", "-DT=double -march=haswell"),
        ("gcc", "-DT=float -march=haswell -g -fverbose-asm -pipe"),
        ("gcc", "-DT=double -march=skylake-avx512 -mprefer-vector-width=512"),
        ("gcc", "-DT=_Float16 -march=sapphirerapids -fexcess-precision=16"),
        (ARM, "-DT=double"),
        (ARM, "-DT=float -march=armv8.2-a+sve"),
        (ARM, "-DT=double -march=armv8.2-a+sve -fverbose-asm"),
    ],
    ids=str,
)
def test_split_fmas_round_twice(compiler, flags):
    lines = loops()
    build = [installed(compiler), "-O3", "-DN=100", "-fno-trapping-math", *flags.split(), "a.c"]
    assert len(FMA.findall(run(*build, "-S", "-o", "-").stdout)) > 3 * len(SUMS)
    ours = in_a_hunt(lines, *build, "-S", "-o", "-")
    assert not FMA.search(ours.stdout) and ours.stderr == ""
    in_a_hunt(lines, *build, "-static", "-o", "ours")
    if compiler == "gcc":
        runs_haswell()
        if "haswell" not in flags and "avx512_fp16" not in Path("/proc/cpuinfo").read_text():
            return  # It has been assembled, and cannot run here.
    # GCC's vectoriser makes an FMA of the alternating lanes even with contraction off.
    run(*build, "-ffp-contract=off", "-fno-tree-vectorize", "-static", "-o", "off")
    run(*build, "-static", "-o", "fused")
    runner = [installed("qemu-aarch64")] if compiler == ARM else []
    results = {name: run(*runner, f"./{name}").stdout for name in ("ours", "off", "fused")}
    assert results["ours"] == results["off"] != results["fused"]


ASKED = """\
#include <immintrin.h>
#define BOTH(a, b, c) (__builtin_fma(a, b, c) * a + b)
double asked(double a, double b, double c) { return __builtin_fma(a, b, c) * a + b; }
__m256d wide(__m256d a, __m256d b) { return _mm256_fmadd_pd(a, a, b); }
double by_hand(double a) { asm("vfmadd231sd %0, %0, %0" : "+x"(a)); return a * a + 1; }
double in_a_macro(double a, double b, double c) { return BOTH(a, b, c); }
double other(double a) { return a * a + 1; }
"""
HASWELL = ("-O2", "-march=haswell")


def kept(lines, *flags):
    Path("a.c").write_text(ASKED)
    Path("k").write_text("".join(f"a.c:{line}\n" for line in lines))
    return run("fma-cc", "--keep", "k", installed("gcc"), *HASWELL, *flags, "a.c")


@pytest.mark.slow
def test_an_fma_that_the_source_asks_for_stays():
    Path("a.c").write_text(ASKED.replace("double in_a_macro", "//"))
    done = in_a_hunt([3, 5], installed("gcc"), *HASWELL, "a.c", "-S", "-o", "-")
    assert done.stdout.count("vfmadd") == 4 and done.stdout.count("vaddsd") == 2
    assert done.stderr == ""


FAILS = """\
volatile double a = 0.1, b = 10, c = -1;
__attribute__((noipa)) {} double sum(void) {{ {} return a * b + c; }}
int main(void) {{ return sum() != 0; }}
"""


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    ("attribute", "statement", "flag", "reason"),
    [
        ("__attribute__((ms_abi))", "", "-O2", "calling convention"),
        ("", 'asm volatile("vmovaps %xmm15, %xmm15");', "-O2", "uses xmm15"),
        ("", "", "-masm=intel", "cannot be split"),
    ],
)
def test_a_file_that_cannot_be_split_is_one_site(attribute, statement, flag, reason, monkeypatch):
    runs_haswell()
    monkeypatch.setenv("TMPDIR", os.getcwd())
    Path("a.c").write_text(FAILS.format(attribute, statement))
    build = f"{installed('gcc')} -O2 -march=haswell {flag} a.c && ./a.out"
    done = run("fma-bisect", "-o", "k", "sh", "-c", f"fma-cc {build}")
    assert reason in done.stderr and "\na.c: the whole file\n" in done.stdout
    assert "\na.c:2:" in Path("k").read_text()
    run("sh", "-c", f"fma-cc --keep k {build}")


SUM = "double f(double a, double b, double c) { return a * b + c; }\n"
PAIRS = (
    "void g(double *restrict r, double *x) { r[0] = x[0]*x[2] - x[4]; r[1] = x[1]*x[3] + x[5]; }"
)
FORTRAN_SUM = "subroutine f(a, b)\na = a * b + b\nend\n"


@pytest.mark.parametrize(
    ("source", "text", "listed", "flags"),
    [
        ("a.c", "#include <h.h>", SUM, "-isystem ."),
        ("a.c", "", SUM, "-include h.h -save-temps"),
        ("a.c", '#define NAME "h.h"\n#include NAME', SUM, "-flto -fwhole-program"),
        ("a.c", '#line 1 "h.h"\n' + SUM, SUM, ""),
        ("a.c", '#pragma GCC optimize("fp-contract=fast")\n#include "h.h"', SUM, "-Werror"),
        ("a.c", '#pragma GCC optimize("tree-vectorize")\n#include "h.h"', PAIRS, ""),
        ("a.f90", '! See src/*.f90 in C:\\\ninclude "h.h"', FORTRAN_SUM, ""),
        ("a.f90", '# 1 "a.f90"\n\n# 1 "h.h"\n' + FORTRAN_SUM, FORTRAN_SUM, "-fpreprocessed"),
    ],
    ids=["system", "forced", "LTO", "#line", "pragma", "lanes", "INCLUDE", "preprocessed"],
)
def test_a_file_that_includes_a_listed_line_has_no_fma(source, text, listed, flags):
    Path(source).write_text(text + "\n")
    Path("h.h").write_text(listed)
    Path("other.h").write_text(listed)
    compiler = installed("gcc" if source == "a.c" else "gfortran")
    build = [compiler, *HASWELL, *flags.split(), source, "-S", "-o", "-"]
    is_lto = "-flto" in flags
    Path("k").write_text("other.h:1")
    assert is_lto or FMA.search(run("fma-cc", "--keep", "k", *build).stdout)
    Path("k").write_text("h.h:1")
    done = run("fma-cc", "--keep", "k", *build)
    assert "vmul" in done.stdout and not FMA.search(done.stdout) and (is_lto or not done.stderr)


@pytest.mark.slow
def test_a_precompiled_header_without_its_text(monkeypatch):
    runs_haswell()
    monkeypatch.setenv("TMPDIR", os.getcwd())
    os.mkdir("text")
    Path("text/h.h").write_text("static " + SUM)
    Path("a.c").write_text("volatile double a = .1;\nint main(void) { return f(a, 10, -1) != 0; }")
    gcc = installed("gcc")
    build = f"$1 {gcc} $2 text/h.h -o h.h.gch && $1 {gcc} $2 -include h.h a.c && ./a.out"
    done = run("fma-bisect", "-o", "k", "sh", "-c", build, "sh", "fma-cc", "-O2")
    assert "\ntext/h.h:1:" in done.stdout
    assert os.path.getmtime("h.h.gch") < os.path.getmtime("text/h.h")
    run("sh", "-c", build, "sh", "", "-O2 -mfma", status=1)
    run("sh", "-c", build, "sh", "fma-cc --keep k", "-O2 -mfma")


def test_a_listed_file_is_what_gccs_flag_makes():
    build = [*HASWELL, "a.c", "-S", "-o", "-"]
    assert kept([7], "-S", "-o", "-").stdout == run("gcc", *build, "-ffp-contract=off").stdout


def test_a_file_without_kept_sites_is_gccs_own():
    Path("a.c").write_text(ASKED)
    Path("b.c").write_text(SUM)
    Path("k").write_text("b.c:1")
    build = [installed("gcc"), *HASWELL, "-g", "-c", "a.c"]
    run("fma-cc", "--keep", "k", *build)
    ours = Path("a.o").read_bytes()
    run(*build)
    assert ours == Path("a.o").read_bytes()


@pytest.mark.parametrize("flags", ["-c -MD", "-c -MMD -MP -MF a.d", "-MM", "-c -Wp,-MD,a.d"])
def test_make_rebuilds_after_the_list_is_edited(flags):
    Path("a.c").write_text(SUM)
    Path(name := "my #1 $list").write_text("")
    rule = run("fma-cc", "--keep", name, installed("gcc"), *flags.split(), "a.c").stdout
    Path("Makefile").write_text((rule or Path("a.d").read_text()) + "a.o:\n\ttrue\n")
    Path("a.o").touch()
    run("make", "-q", "a.o")
    os.utime(name, (later := os.path.getmtime("a.o") + 10, later))
    run("make", "-q", "a.o", status=1)


@pytest.mark.slow
def test_a_list_holds_under_lto():
    done = kept([7], "-flto", "-shared", "-o", "a.so")
    code = run("objdump", "--disassemble=other", "a.so").stdout
    assert "left out of LTO" in done.stderr and "vmulsd" in code and "vfm" not in code


def test_without_a_list_the_build_is_gccs_own():
    Path("a.c").write_text(ASKED)
    build = [installed("gcc"), *HASWELL, "-S", "-o", "-", "a.c"]
    done = run("fma-cc", *build)
    assert done.stdout == run(*build).stdout and "no pass can run with GCC" in done.stderr
    for query in ("--version", "-dumpmachine", "-print-search-dirs"):
        assert run("fma-cc", "gcc", query).stdout == run("gcc", query).stdout


def test_errors_stdin_and_response_files():
    Path("k").write_text("")
    Path("flags").write_text("-O2 '-DNAME=main' -I. -o 'the program'")
    build = ["fma-cc", "--keep", "k", installed("gcc")]
    run(*build, "@flags", "-xc", "-", text="int NAME(void) { return 0; }")
    run("./the program")
    Path("bad.c").write_text("int x = y;")
    Path("good.c").write_text("int x;")
    done = run(*build, "-c", "bad.c", "good.c", status=1)
    assert done.stderr.count("error") == 1 and set(Path().glob("*.o")) == {Path("good.o")}
    assert "undefined reference" in run(*build, "good.c", status=1).stderr
    assert not os.path.exists("a.out")
