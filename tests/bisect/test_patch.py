"""The patches of `fma-bisect`: what they say, that they apply, and that they hold."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from fma_tools.bisect.patch import patch_for
from fma_tools.keep.lists import Place
from support import PATH, command, installed, runs_haswell

FUSED = re.compile(r"\tv?fn?m(?:add|sub|la|ls)")
GIT_APPLY, PATCH = ["git", "apply"], ["patch", "-p1"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("PATH", PATH)


def patch_of(name, marked):
    """Write the file. Each `@` in its text stands before a guilty site."""
    data = marked if isinstance(marked, bytes) else marked.encode()
    Path(name).write_bytes(data.replace(b"@", b""))
    sites = [
        Place(os.path.realpath(name), number, match.start() - index + 1)
        for number, line in enumerate(data.split(b"\n"), 1)
        for index, match in enumerate(re.finditer(b"@", line))
    ]
    patch = patch_for(sites)
    assert Path(name).read_bytes() == data.replace(b"@", b"")
    return patch


def mend(name, marked, tool=PATCH):
    patch = patch_of(name, marked)
    assert patch.left_out == {}
    subprocess.run([installed(tool[0]), *tool[1:]], input=patch.diff, check=True)
    return Path(name).read_bytes()


def in_c(body, number=0):
    parameters = "double a, double b, float c, float d, double *v, int n"
    return f"double f{number}({parameters}) {{\n(void)(a * b * c * d * *v * n); {{\n{body}\n}}}}\n"


MENDS = {
    "return a * b @- c * d;": "return R(a * b) - R(c * d);",
    "return -a * b @+ 1e-3;": "return R(-a * b) + 1e-3;",
    "return c * d /* + */ @+\n  d\n  * d;": "return R(c * d) /* + */ +\n  R(d\n  * d);",
    "double t = a * b;\nreturn t @+ n;": "double t = a * b;\nreturn R(t) + n;",
    "return (a * b + c) * d @+ a;": "return R((R(a * b) + R(c)) * d) + R(a);",
    "return @v[2 * n + 1] * *(v + n) + a;": "return R(v[2 * n + 1] * *(v + n)) + R(a);",
    "a *= b;\na @-= c + 1; return a;": "a *= b;\na = R(a) - (R(c) + 1); return a;",
    "*v++ @+= a * b; return *v;": "*v++ += R(a * b); return *v;",
    "double s = 0;\nwhile (n--) s @+= v[n] * a;\nreturn s;": "while (n--) s += R(v[n] * a);",
    "if (a * b @+ c > 0)\n  return b + a;\nreturn 0;": "(R(a * b) + R(c) > 0)\n  return b + a;",
}
EXPORTED = "#define EXPORT\nEXPORT double g(double a) { return a * a @+ 1; }\n"
C_FILE = EXPORTED + "".join(in_c(body, number) for number, body in enumerate(MENDS))
CPP_FILE = """\
#include <array>
namespace space {
struct Pair { double x; };
constexpr Pair operator+(Pair a, Pair b) { return {a.x @+ b.x}; }
constexpr Pair operator*(Pair a, Pair b) { return {a.x * b.x}; }
template <class T> constexpr T axpy(T a, T x, T y) { return a * x @+ y; }
template <class T, int N> T get(T x) { return x; }
static_assert(axpy(2.0, 3.0, 1.0) == 7 && axpy(Pair{2}, Pair{3}, Pair{1}).x == 7, "constant");
float f0(float a, float b, float c) { return axpy(a, b, c); }
double f1(Pair a, Pair b, Pair c) { return axpy(a, b, c).x; }
double f2(double a, double b) { return get<double, 1 + 1>(a) * b @- a; }
double f3(double a, double b) {
  return [&](double c) {
    return a * b @+ c;
  }(a);
}
void f4(std::array<double, 64> &v, double a) { for (auto &x : v) x @+= a * x; }
}
"""
LONG = " + ".join(f"a({i}) * b({i})" for i in range(1, 9))
FREE_FORM = f"""\
subroutine f(n, a, b, c, s)
  implicit none
  integer :: n, i
  real :: a(n), b(n), c(n), s
  @c = a * b - c
  do i = 1, n - 1
    @c(i + 1) = -a(i) * b(2 * i + 1) & ! A comment.
      + b(i)**2
  end do
  @if (s > 0) &
    s = s * s + 1
  @s = s + {LONG}
end subroutine
real, volatile :: x
@print *, x * x - x
end
"""
FIXED_FORM = f"""\
C     A comment's text.
      SUBROUTINE F(A, B, S)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(9), B(9)
      @S = A(1) * B(1) + A(2) * B(2) + A(3) * B(3) + A(4) * B(4) +
C     Between the lines.
     &    A(5) * B(5)
      @{"A(6) = A(7) * B(7) + S".ljust(66)}CARD0010
      END
"""


@pytest.mark.parametrize(("marked", "expected"), MENDS.items())
def test_a_mended_statement(marked, expected):
    assert expected.replace("R(", "FMA_ROUNDED(") in mend("a.c", in_c(marked)).decode()


@pytest.mark.parametrize("target", ["x86_64", "aarch64"])
@pytest.mark.parametrize("is_gcc", [True, False])
@pytest.mark.parametrize(
    ("name", "text", "compilers", "flags"),
    [
        ("a.c", C_FILE, "gcc clang-22", "-O3 -std=c99 -pedantic -Wall -Wextra -Werror"),
        ("a.c", C_FILE, "g++ clang++-22", "-xc++ -O2"),
        (
            "a.h",
            C_FILE,
            "gcc clang-22",
            "-xc -O2 -std=c89 -pedantic -Werror -funsafe-math-optimizations",
        ),
        ("a.h", C_FILE, "g++ clang++-22", "-xc++ -O2 -std=c++98 -pedantic -Werror"),
        ("a.cpp", CPP_FILE, "g++ clang++-22", "-O3 -std=c++11 -pedantic -Wall -Wextra -Werror"),
        ("a.f90", FREE_FORM, "gfortran flang-22", "-O3 -std=f2018"),
        ("a.f", FIXED_FORM, "gfortran flang-22", "-O2"),
    ],
    ids=["c99", "c-as-c++", "unsafe", "c++98", "c++11", "free", "fixed"],
)
def test_the_machine_code_has_no_fma(name, text, compilers, flags, is_gcc, target):
    gcc, llvm = compilers.split()
    cross = installed(f"{target}-linux-gnu-{gcc}")
    argv = [cross] if is_gcc else [installed(llvm), f"--target={target}-linux-gnu"]
    argv += ["-march=haswell"] * (target == "x86_64")
    argv += [*flags.split(), "-ffp-contract=fast", "-S", "-o", "-", name]
    patch_of(name, text)
    assert FUSED.search(subprocess.check_output(argv, text=True))
    mend(name, text)
    assert not FUSED.search(subprocess.check_output(argv, text=True))


def test_the_initialiser_of_a_static_variable_stays_constant():
    constant = "static double k = 2.0 * 3 + 1;"
    mended = mend("a.c", in_c(f"{constant} return a * b @+ k;")).decode()
    assert f"{constant} return FMA_ROUNDED(a * b) + " in mended


def test_an_impure_elemental_procedure_is_mended():
    text = "impure elemental real function f(a)\nreal, value :: a\n@f = a * a + 1\nend\n"
    assert b"f = (a * a)/fma_one + 1" in mend("a.f90", text)


def test_code_past_column_72_is_not_cut():
    statement = "@S = A * B +".ljust(64) + "LONGER * B"
    mended = mend("a.f", f"      SUBROUTINE F(A, B, S, LONGER)\n      {statement}\n      END\n")
    assert b"(LONGER*B)/fma_one" in re.sub(rb"[ &\n]", b"", mended)


HEADER = "static inline T f(T a, T b, T c) { return (a * b @- c * c) * a + b; }\n"
MAIN = """\
#include <stdio.h>
#include "f.h"
int main(void) {
  for (volatile int i = 1; i < 99; i++) printf("%a\\n", (double)f((T)i / 7, (T)i / 9, (T)i / 8));
}
"""


@pytest.mark.parametrize("type_", ["float", "double"])
@pytest.mark.parametrize("compiler", ["gcc -xc", "g++ -xc++", "clang-22 -xc", "clang++-22 -xc++"])
def test_the_results_are_those_of_an_unfused_build_under_lto(compiler, type_):
    def results(*flags):
        name, language = compiler.split()
        argv = [installed(name), language, f"-DT={type_}", "-O3", "-march=haswell", *flags]
        subprocess.run([*argv, "main.c", "-o", "t"], check=True)
        return subprocess.check_output(["./t"])

    runs_haswell()
    Path("main.c").write_text(MAIN)
    patch_of("f.h", HEADER)
    unfused = results("-ffp-contract=off")
    assert results("-ffp-contract=fast") != unfused
    mend("f.h", HEADER)
    linker = [f"--ld-path={installed('ld.lld-22')}"] if "clang" in compiler else []
    assert results("-ffp-contract=fast", "-flto", *linker) == unfused


@pytest.mark.parametrize("tool", [PATCH, GIT_APPLY], ids=["patch", "git"])
@pytest.mark.parametrize("name", ["a.c", "two words.c", 'caf\xe9 "q"\t.c'])
@pytest.mark.parametrize(
    ("start", "newline", "end"),
    [
        (b"", b"\r\n", b"\r\n"),
        (b"\xef\xbb\xbf", b"\n", b""),
        (b"#include <math.h>\n/* \xe9\x0c */", b"\n", b"\n"),
        (b"#include <math.h>\r\n", b"\r\n", b""),
    ],
)
def test_the_patch_applies_and_keeps_all_other_bytes(tool, name, start, newline, end):
    lines = [start + b"double f(double a) {", b"\treturn /* \xc3\xa9 */ a * a @- 1; }" + end]
    mended = mend(name, newline.join(lines), tool)
    definition = rb"(?s)(\r?\n(?=#ifndef))?#ifndef.*#endif\r?\n(?(1)|\r?\n)"
    expected = newline.join(lines).replace(b"a * a @", b"FMA_ROUNDED(a * a) ")
    assert re.sub(rb"\r?\n", b"", re.sub(definition, b"", mended)) == expected.replace(newline, b"")
    assert mended.count(b"\n") == mended.count(newline) and mended.startswith(start[:3])


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.c", "#define mad(x) (x * x + 1)\n" + in_c("return @mad(a) + b;"), "in the macro mad"),
        ("a.c", in_c("return @LERP(a, b) + b;"), "in the macro LERP"),
        ("a.c", in_c("return @LERP(a * b + a, b);"), "only the arguments"),
        ("a.c", "#define K a + b\n" + in_c("return a @- b * K;"), "without parentheses"),
        ("a.c", in_c("return a * b @+\n#ifdef X\nc\n#else\nd\n#endif\n;"), "cannot be parsed"),
        ("a.c", "void f(double complex z, double complex *w) { *w = z @* z + 1; }", "complex"),
        ("a.c", in_c("*v = a * b; *v++ @+= c; return 0;"), "cannot be read twice"),
        ("a.c", in_c("return a @/ b;"), "no sum"),
        ("a.f90", "pure real function f(a)\nreal, value :: a\n@f = a * a + 1\nend\n", "pure"),
        ("a.mlir", "@arith.addf", "only C, C++ and Fortran"),
        ("../outside.c", in_c("return a * b @+ c;"), "outside the current folder"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_site_that_cannot_be_mended_has_a_reason(name, text, reason, monkeypatch):
    os.mkdir("inner")
    monkeypatch.chdir("inner")
    (given,) = patch_of(name, text).left_out.values()
    assert reason in given


def test_a_hunt_lists_a_site_in_a_macro_and_writes_no_patch():
    runs_haswell()
    text = "#define ZERO(x) (x * x - x * x)\nvolatile double x = 0.1;\n"
    Path("a.c").write_text(text + "int main(void) { return ZERO(x) != 0; }\n")
    build = f"fma-cc {installed('clang-22')} -O2 -march=haswell a.c -o t && ./t"
    done = command("fma-bisect", "--patch", "a.diff", "sh", "-c", build)
    assert done.returncode == 0 and not os.path.exists("a.diff")
    assert "a.c:3:25: not mended: it is in the macro ZERO\nNo patch was written" in done.stdout


@pytest.mark.parametrize(
    ("script", "status", "message"),
    [
        ("echo $$ > out", 1, "out differs between two runs with nothing fused"),
        ("echo 1 >> out", 1, "out differs between two runs with nothing fused"),
        ("echo 1 > out; false", 1, "fails with nothing fused, so out has no right content"),
        ("true", 2, "the command did not write the file out"),
        ("echo 1 > out", 1, "passes with everything fused"),
    ],
)
def test_a_file_that_cannot_be_compared(script, status, message):
    Path("a.c").write_text("double f(double a) { return a * a + 1; }\n")
    Path("out").write_text("old")
    build = f"fma-cc {installed('gcc')} -O2 -c a.c && {script}"
    done = command("fma-bisect", "--compare", "out", "sh", "-c", build)
    assert done.returncode == status and message in done.stderr


def test_fma_cc_does_not_load_the_parser():
    code = "import sys, fma_tools.cli.entry, fma_tools.cc.driver; print(*sys.modules)"
    assert "tree_sitter" not in subprocess.check_output([sys.executable, "-c", code], text=True)
