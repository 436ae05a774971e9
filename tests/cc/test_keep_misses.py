"""An entry that misses, or that no pass can apply, leaves more unfused and never less."""

import os
import re
from pathlib import Path

import pytest

from fma_tools.keep.format import read_keep_lists
from support import command, llvm, llvm_tool
from support.keeping import HEADER, MOVED, SOURCE, X86, cc, fused, opt, write


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write({"src/a.c": SOURCE, "src/a.h": HEADER, "k": "src/a.c:2\nsrc/a.h:1\nsrc/a.h:2\n"})


WRAPPED = """\
double sqrt(double);
double wrapped(double a, double b) {
  return sqrt(a * b // A comment;
              + 3);
}
double other(double a, double b) { return a * a + b; }
"""


@pytest.mark.parametrize("entry", ["3", "3:3", "3:10", "4:1", "4:15"])
def test_a_column_that_matches_no_site_holds_the_statement(entry):
    write({"a.c": WRAPPED, "k": f"a.c:{entry}"})
    assert fused("a.c", "-fno-math-errno") == {"other"}


def test_a_column_that_matches_holds_only_its_site():
    one, two = (f"double {name}(double a) {{ return a * a + 1; }} " for name in "fg")
    write({"a.c": one + two, "k": f"a.c:1:{one.index('+') + 1}"})
    assert fused("a.c") == {"g"}


@pytest.mark.parametrize(
    ("name", "head", "tail"), [("a.f90", "a * a &", "  + b"), ("a.f", "a * a", "     & + b")]
)
def test_the_last_line_of_a_fortran_statement_holds_it(name, head, tail):
    lines = ["subroutine f(a, b)", f"a = {head}\n! why\n{tail}", "end"]
    lines += ["subroutine g(a, b)", "a = a * a + b", "end"]
    write({name: "".join(f"      {line}\n" for line in lines), "k": f"{name}:4"})
    assert fused(name, compiler="flang") == {"g"}


def test_a_line_of_a_header_that_has_code_and_no_site_holds_the_file():
    """GCC gives the FMA the line of the negation."""
    body = "  double t = a * a + b;\n  return -t;\n"
    write({"src/a.h": f"static double shared(double a, double b) {{\n{body}}}\n", "k": "src/a.h:3"})
    assert fused("src/a.c", warnings=f"k:1:1: {MOVED}") == set()


@pytest.mark.parametrize("old_file", ["src/b.c", "gone.c"])
def test_an_entry_follows_its_line_into_another_file(old_file):
    write({"src/b.c": "", "k": f'{old_file}:1 # text: "{HEADER.splitlines()[0]}"'})
    assert read_keep_lists(["k"]).mentions([os.path.realpath("src/a.h")])
    assert not read_keep_lists(["k"]).mentions([os.path.realpath("src/a.c")])
    done = cc(*X86, "-S", "-o", "-", "src/a.c")
    assert "vfm" not in done.stdout and done.stderr.startswith("k:1:1: warning: ")


@pytest.mark.parametrize("entry", ["old/a.c:2", r"src\a.c:2"])
def test_an_entry_for_a_missing_file_holds_the_files_of_that_name(entry):
    write({"k": entry})
    done = cc(*X86, "-S", "-o", "-", "src/a.c")
    assert "vfm" not in done.stdout and "there is no file" in done.stderr


def test_the_definition_of_a_macro_holds_the_files_that_see_it():
    write({"src/a.h": "#define shared(a, b) \\\n  ((a) * (a) - (b))\n", "k": "src/a.h:2"})
    done = cc(*X86, "-S", "-o", "-", "src/a.c")
    assert "vfm" not in done.stdout and "a listed line defines a macro" in done.stderr


MACRO = "#define shared(a, b) ((a) * (a) - (b))\n"
NODEBUG = "__attribute__((nodebug{})) static double shared(double a, double b) "
NODEBUG += "{{ return a * a - b; }}\n"
USER = "double f(double a, double b) { return shared(a, b); }\n"


@pytest.mark.parametrize(
    ("header", "flags", "reason"),
    [
        (MACRO, "-isystem inc -include h.h", "defines a macro"),
        (MACRO, "-include-pch h.pch", "defines a macro"),
        (NODEBUG.format(""), "-include inc/h.h", "nodebug function"),
        (NODEBUG.format(", always_inline"), "-isystem inc -include h.h", "nodebug function"),
    ],
)
def test_a_line_whose_ops_cannot_be_told_holds_the_sources_that_include_it(header, flags, reason):
    write({"inc/h.h": header, "user.c": USER, "other.c": header + USER, "k": "inc/h.h:1"})
    llvm("clang", *X86, "-x", "c-header", "inc/h.h", "-o", "h.pch", text="")
    done = cc(*X86, *flags.split(), "-S", "-o", "-", "user.c")
    assert "vfm" not in done.stdout and reason in done.stderr
    assert "vfm" in cc(*X86, "-S", "-o", "-", "other.c").stdout


OUT_OF_REACH = ["-fembed-bitcode", "-flto -ffat-lto-objects", "-frounding-math", "-emit-llvm"]


@pytest.mark.parametrize("more", ["", "-ffp-contract=fast", "-ffast-math"])
@pytest.mark.parametrize("flags", OUT_OF_REACH)
def test_where_no_pass_can_run_only_a_listed_file_gets_contraction_off(flags, more):
    write({"src/b.c": WRAPPED, "k": "src/a.h:1"})
    for name, is_listed in (("src/a.c", True), ("src/b.c", False)):
        done = cc(*X86, *more.split(), *flags.split(), "-S", "-o", "-", name)
        assert (" contraction off\n" in done.stderr) == is_listed
        text = llvm("llc", text=done.stdout) if flags == "-emit-llvm" else done.stdout
        # The back end fuses constrained ops only where they are one `fmuladd`.
        is_fused = not is_listed and not (more and flags == "-frounding-math")
        assert bool(re.search(r"\tvfm", text)) == is_fused


@pytest.mark.parametrize("flags", OUT_OF_REACH)
def test_the_build_stops_where_a_pragma_overrides_contraction_off(flags):
    write({"src/a.c": "#pragma STDC FP_CONTRACT ON\n" + SOURCE, "k": "src/a.c:3"})
    compiler = llvm_tool("clang"), *X86, *flags.split()
    done = command("fma-cc", "--keep", "k", *compiler, "-c", "src/a.c", "-o", "a.o")
    assert done.returncode == 1 and not os.path.exists("a.o")
    assert "error: src/a.c: the keep list cannot hold" in done.stderr


def ir_of(*flags):
    write({"a.ll": llvm("clang", *X86, *flags, "-S", "-emit-llvm", "src/a.c", "-o", "-", text="")})
    return "a.ll"


def test_fma_opt_stops_at_a_constrained_fmuladd():
    done = command("fma-opt", "--keep", "k", "-p", "fuse-fma", ir_of("-g", "-frounding-math"))
    assert done.returncode == 1 and "cannot hold a constrained fmuladd" in done.stderr


def test_llvm_ir_without_lines_is_held_whole():
    write({"k": "src/a.c:2"})
    assert not re.search(r"call .*@llvm\.fm", opt(ir_of(), warnings=f"k:1:1: {MOVED}"))


def test_an_op_that_lost_its_line_is_held():
    loop = "  while (n--) {\n    double t = a * a + b;\n    *p++ = t + n; }\n"
    write({"src/a.c": f"void f(int n, double *p, double a, double b) {{\n{loop}}}\n"})
    write({"k": "src/a.c:4"})
    text = re.sub(r"(call .*fmuladd.*), !dbg.*", r"\1", Path(ir_of("-g", "-O1")).read_text())
    write({"a.ll": text})
    assert "fmuladd" in text and not re.search(r"call .*@llvm\.fm", opt("a.ll"))
