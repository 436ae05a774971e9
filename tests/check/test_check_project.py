"""`fma-check` on a compilation database, and what it writes for CI."""

import json
import shlex
import subprocess

import pytest

from fma_tools.check.names import brief, demangled, is_called
from support import command, installed, llvm_tool
from support.checking import harm, run

RANK = "int rank(double q, int n) { return (int)(q * n - 3); }\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes the files and a database. Each command is given without its file, which comes last."""
    llvm_tool("clang")
    monkeypatch.chdir(tmp_path)

    def project(files, *commands):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        (tmp_path / "build").mkdir(exist_ok=True)
        entries = [
            {"directory": str(tmp_path / "build"), "file": shlex.split(each)[-1], "command": each}
            for each in commands
        ]
        (tmp_path / "build/compile_commands.json").write_text(json.dumps(entries))
        return "build/compile_commands.json"

    return project


def test_checks_each_own_function_once(project, tmp_path):
    uses = '#include "the header.h"\n#include <other.h>\n'
    uses += "double NAME(double x) { return own(x) + theirs(x); }\n"
    files = {
        "inc/the header.h": "static inline double own(double x) { return x * x + 1; }\n",
        "system/other.h": "static inline double theirs(double x) { return x * 3 + 1; }\n",
        "a.c": uses.replace("NAME", "a"),
        "b.c": "static const char *const text = __FILE__;\n" + uses.replace("NAME", "b"),
    }
    flags = "-O2 -I../inc -isystem ../system -MD -MF x.d -o x.o -c"
    commands = (f"gcc {flags} ../a.c", f"gcc {flags} ../b.c", f"gcc -fPIC {flags} ../a.c")
    status, report = run(project(files, *commands))
    places = sorted((k["name"], k["file"], k["line"]) for k in report["kernels"])
    assert (status, places) == (
        0,
        [("@a", "a.c", 3), ("@b", "b.c", 4), ("@own", "inc/the header.h", 1)],
    )
    assert [path.name for path in (tmp_path / "build").iterdir()] == ["compile_commands.json"]


@pytest.mark.parametrize(
    ("compiler", "status"),
    [
        ("gcc", 1),
        ("ccache /usr/bin/gcc-12 -fconserve-stack -fno-tree-pre -march=nosuch -flto -Werror", 1),
        ("gcc -fopenmp -include omp.h -ftrapping-math -frounding-math", 1),
        ("fma-cc --keep x.keep gcc", 1),
        ("gcc -std=c11", 0),
        ("gcc -std=c11 -std=gnu11", 1),
        ("gcc -std=gnu11 --std c99", 0),
        ("gcc -ansi -std=gnu99", 1),
        ("g++ -ansi", 1),
        ("no-such-cc", 1),
        ("gcc -### -fsyntax-only", 1),
        ("gcc -ffp-contract=off", 0),
        ("clang-22", 0),
    ],
)
def test_fuses_across_statements_where_the_compiler_would(project, compiler, status):
    text = "int rank(double q, int n) { double p = q * n;\nreturn (int)(p - 3); }\n"
    assert run(project({"r.c": text}, f"{compiler} -c ../r.c"))[0] == status


ACROSS = "int rank(double q, int n) { double p = q * n;\nreturn (int)(p - FIRST); }\n"


def names(report):
    return sorted(kernel["name"] for kernel in report["kernels"])


@pytest.mark.parametrize(
    ("name", "real", "status"),
    [("mpicc", "gcc", 1), ("clang", "gcc", 1), ("gcc", "clang-22", 0), ("c99", "gcc -std=c99", 0)],
)
def test_a_wrapper_is_known_by_its_answer_and_keeps_its_flags(
    project, tmp_path, name, real, status
):
    installed("gcc")
    files = {
        f"bin/{name}": f'#!/bin/sh\nexec {real} -I{tmp_path}/mpi "$@"\n',
        "mpi/mpi.h": "#define FIRST 3\n",
        "r.c": "#include <mpi.h>\n" + ACROSS,
    }
    database = project(files, f"../bin/{name} -c ../r.c")
    (tmp_path / "bin" / name).chmod(0o755)
    assert run(database)[0] == status


def test_response_files_are_read_as_the_command_is(project, tmp_path):
    files = {"r.c": ACROSS, "build/a.rsp": "'-DFIRST=(1 + 2)' -o r.o @b.rsp\n", "build/b.rsp": "-c"}
    database = project(files, "gcc @a.rsp ../r.c")
    assert run(database)[0] == 1
    (tmp_path / "build/b.rsp").write_text("-std=c11 -MD -MF r.d")
    assert run(database)[0] == 0 and not list((tmp_path / "build").glob("r.*"))
    (tmp_path / "build/b.rsp").write_text("'-c")
    status, message = run(database)
    assert status == 2 and "entry 1 has a response file that cannot be read" in message


def test_the_front_end_that_bear_records_is_no_second_command(project):
    commands = "clang-22 -c ../r.c", "clang-22 -cc1 -triple x86_64-linux-gnu -emit-obj ../r.c"
    status, report = run(project({"r.c": RANK}, *commands))
    assert (status, names(report), report["unreadable"]) == (1, ["@rank"], [])


@pytest.mark.parametrize(
    ("header", "built", "flags"),
    [
        ("inc/p.h", "inc/p.h.pch", "-include ../inc/p.h"),
        ("inc/p.h", "build/p.h.pch", "-include-pch p.h.pch"),
        ("inc/p.h", "build/p.h.gch", "-I. -include p.h"),
        ("inc/p.h", "build/other.pch", "-include-pch other.pch"),
        ("build/cmake_pch.h", "build/cmake_pch.h.gch", "-Winvalid-pch -include cmake_pch.h"),
    ],
)
def test_a_precompiled_headers_functions_are_checked(project, tmp_path, header, built, flags):
    files = {
        header: "#pragma GCC system_header\n" * ("cmake" in header) + '#include "../inc/r.h"\n',
        "inc/r.h": f"static inline {RANK}",
        "a.c": "int a(double q, int n) { return rank(q, n); }\n",
    }
    precompile = f"clang-22 -x c-header -o ../{built} ../{header}"
    database = project(files, precompile, f"clang-22 {flags} -c ../a.c")
    subprocess.run(precompile.split(), cwd=tmp_path / "build", check=True)
    status, report = run(database)
    assert (status, names(report), report["unreadable"]) == (1, ["@a", "@rank"], [])


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["src/b.c"], ["@b", "@own"]),
        (["src"], ["@b", "@own"]),
        (["inc/own.h"], ["@own"]),
        (["inc", "a.c"], ["@a", "@own"]),
        (["b.c"], "b.c:1:1: error: there is no such file or folder"),
        (["unused.c"], "unused.c:1:1: error: no command of the database compiles"),
    ],
)
def test_source_paths_narrow_the_check(project, paths, expected):
    uses = '#include "own.h"\ndouble NAME(double x) { return own(x); }\n'
    files = {
        "inc/own.h": "static inline double own(double x) { return x * x + 1; }\n",
        "a.c": uses.replace("NAME", "a"),
        "src/b.c": uses.replace("NAME", "b"),
        "unused.c": RANK,
    }
    database = project(files, "gcc -I../inc -c ../a.c", "gcc -I../inc -c ../src/b.c")
    status, report = run(database, *paths)
    if isinstance(expected, str):
        assert status == 2 and expected in report
    else:
        assert (status, names(report)) == (0, expected)


def test_a_file_that_does_not_compile_is_named_and_the_rest_go_on(project):
    files = {"bad.c": "int f( {\n", "good.c": RANK, "x.S": ""}
    database = project(files, *(f"gcc -c ../{name}" for name in files))
    done = command("fma-check", database, cwd=".")
    assert done.returncode == 1 and "good.c:1  HARM jump in @rank\n" in done.stdout
    assert "cannot compile it" in done.stderr and "bad.c:1:8: error: " in done.stderr
    assert "other languages are left out: 1" in done.stderr


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("[{", "1:3: error: this is not JSON"),
        ("{}", "it is not a list"),
        ("[]", "it names no C, C++ or Fortran file"),
        ('[{"file": "a.c", "command": "cc"}]', 'entry 1 needs "directory"'),
        ('[{"directory": ".", "file": "a.c", "arguments": [1]}]', "entry 1 needs"),
        ('[{"directory": ".", "file": "a.c", "command": "cc \'a"}]', "entry 1 needs"),
    ],
)
def test_a_bad_database(tmp_path, text, error):
    (path := tmp_path / "compile_commands.json").write_text(text)
    status, message = run(path)
    assert status == 2 and error in message


def test_cpp_names_are_demangled(project):
    text = f"#include <cmath>\nnamespace stats {{ {RANK} }}\n"
    text += "double other(double x) { return std::fabs(x * x - 1); }\n"
    status, report = run(project({"r.cpp": text}, "g++ -c ../r.cpp"), "--function", "stats::rank")
    assert (status, [k["name"] for k in report["kernels"]]) == (1, ["stats::rank(double, int)"])


def test_fortran_modules_in_any_order(project):
    llvm_tool("flang")
    files = {
        "build/m.mod": "as gfortran left it",
        "inc/first.inc": "real(8), parameter :: first = 3\n",
        "m.f90": "module m\ninclude 'first.inc'\nend module\n",
        "r.f90": "module s\nuse m\ncontains\ninteger function rank(q, n)\nreal(8) :: q\n"
        "rank = int(q*n - first)\nend function\nend module\n",
    }
    flags = "gfortran -O2 -std=legacy -I../inc -Jmods -ffree-line-length-none -c"
    status, report = run(project(files, f"{flags} ../r.f90", f"{flags} ../m.f90"))
    (line,) = report["riskiest"]
    assert (status, line["file"], line["line"], line["functions"]) == (1, "r.f90", 6, ["s::rank"])
    assert run("build/compile_commands.json", "r.f90")[1]["riskiest"] == [line]


LONG = "geometry::Vertex<double, std::allocator<double> >"


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("geo::norm(double, double)", "geo::norm(double, double)"),
        (f"{LONG} geo::area<{LONG} >({LONG} const&)", "geo::area(...)"),
        (f"{LONG}::operator()({LONG}) const", "geometry::Vertex::operator()(...)"),
        (f"bool geo::operator< <double>({LONG})", "geo::operator<(...)"),
        (f"{LONG}::operator unsigned int() const", "geometry::Vertex::operator unsigned int(...)"),
        (f"(anonymous namespace)::f[abi:cxx11]({LONG})", "(anonymous namespace)::f(...)"),
        (f"decltype (({{parm#1}})<(1)) geo::less<int>({LONG})", "geo::less(...)"),
        (
            f"V::f({LONG}) const::{{lambda(int)#1}}::operator()(int) const",
            "V::f(...)::{lambda(...)#1}::operator()(...)",
        ),
        (f"void geo::apply<double (int)>({LONG})", "geo::apply(...)"),
        ("outer" * 12 + "::inner::f(int)", "inner::f(...)"),
    ],
)
def test_a_long_name_keeps_the_functions_own(name, shown):
    assert brief(name) == shown


@pytest.mark.parametrize(
    ("name", "wanted", "matches"),
    [
        ("@_ZN3geo4normEdd", "geo::norm(double,double)", True),
        ("@_ZN3geo4normEdd", "norm", True),
        ("@_ZN3geo4normEdd", "orm", False),
        ("@_ZN3geo4normEdd", "geo", False),
        ("@_ZN3geo4normEdd", "norm(float)", False),
        ("@_Z4lerpIdET_S0_", "lerp", True),
        ("@_Z4lerpIdET_S0_", "lerp<double>", True),
        ("@_ZNK3VecclEd", "Vec::operator()", True),
        ("@_ZN12_GLOBAL__N_11fEd", "f", True),
        ("@_QMstatsPrank", "STATS::Rank", True),
        ("@dgemm_", "DGEMM", True),
        ("@norm2", "norm", False),
    ],
)
def test_what_names_a_function(name, wanted, matches):
    assert is_called(name, wanted) == matches, demangled(name)


THREE = f"""double cross(double a, double b, double c, double d) {{ return a * b - c * d; }}
{RANK}double root(double a, double b) {{ return __builtin_sqrt(a * a - b * b); }}
"""


def test_the_riskiest_lines_and_their_annotations(project, tmp_path):
    database = project({"a b.c": THREE}, "clang-22 -c '../a b.c'")
    _, report = run(database, "--sarif", "out.sarif")
    ranked = [(each["line"], each["level"], each["findings"]) for each in report["riskiest"]]
    assert ranked == [(3, "harm", ["new-nan"]), (2, "harm", ["jump"]), (1, "slight", ["lost-zero"])]
    (found,) = json.loads((tmp_path / "out.sarif").read_text())["runs"]
    places = {
        (
            each["ruleId"],
            each["level"],
            place["artifactLocation"]["uri"],
            place["region"]["startLine"],
        )
        for each in found["results"]
        for place in [each["locations"][0]["physicalLocation"]]
    }
    assert {("new-nan", "error", "a%20b.c", 3), ("lost-zero", "note", "a%20b.c", 1)} < places


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_the_keep_list_that_it_writes_ends_the_harm(project, tmp_path, compiler):
    text = "int f(double a, double b, double c) {\nint n = a * b - 3;\n"
    text += "return n + (int)(b * c - 7); }\n"
    database = project(
        {"f.c": text + "double g(double x) { return x * x + 1; }\n"}, f"{compiler} -c ../f.c"
    )
    assert run(database, "--write-keep", "fma.keep")[0] == 1
    written = (tmp_path / "fma.keep").read_text()
    assert sorted(line[:5] for line in written.splitlines()[1:]) == ["f.c:2", "f.c:3"]
    status, report = run(database, "--keep", "fma.keep", "--write-keep", "fma.keep")
    assert (status, report["summary"]["changed"]) == (0, 1) and not harm(report["kernels"][0])
    assert (tmp_path / "fma.keep").read_text() == written


def test_workers_print_what_one_process_does(project):
    database = project(
        {"a.c": THREE, "b.c": RANK.replace("rank", "b")}, "gcc -c ../a.c", "gcc -c ../b.c"
    )
    one, two = (command("fma-check", database, "--samples=64", "-j", n, cwd=".") for n in (1, 2))
    assert one.stdout == two.stdout and one.stdout.count("  HARM\n") == 3
