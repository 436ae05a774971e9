"""Keep lists: their format, and `--keep` on `fma-cc` and `fma-opt`."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from fma_tools.keep.format import add_to_list, entry_for, read_keep_lists
from fma_tools.keep.lists import Place, warning_lines
from fma_tools.text.source import InputError
from support import ROOT, command, llvm, llvm_tool
from support.keeping import HEADER, MOVED, SOURCE, X86, cc, fused, opt, write


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write({"src/a.c": SOURCE, "src/a.h": HEADER, "k": "src/a.c:2\nsrc/a.h:1\nsrc/a.h:2\n"})


def sites(text):
    Path("k").write_bytes(os.fsencode(text))
    return [entry.sites[-1] for entry in read_keep_lists(["k"]).entries]


@pytest.mark.parametrize(
    ("text", "site"),
    [
        ("a.c:3", ("a.c", 3, 0)),
        (" \ta.c:3:14  # b.c:5", ("a.c", 3, 14)),
        ("a.c:3#b.c:5", ("a.c", 3, 0)),
        ("my files/a b.c:3", ("my files/a b.c", 3, 0)),
        ("c#/a:b.c:3:4", ("c#/a:b.c", 3, 4)),
        ("v:1/a.c:3", ("v:1/a.c", 3, 0)),
        ('"no #1/a:3":4', ("no #1/a:3", 4, 0)),
        ("\ufeff# why\r\n\r\na.c:3\r\n", ("a.c", 3, 0)),
        ("caf\udce9.c:3", ("caf\udce9.c", 3, 0)),
        pytest.param("a.c:3 # " + "x" * 100_000, ("a.c", 3, 0), id="long comment"),
    ],
    ids=ascii,
)
def test_entries(text, site):
    assert sites(text) == [site]


@pytest.mark.parametrize(
    "text",
    [
        *("a.c", "a.c:", ":3", "3", "a.c:x", "a.c:3:", "a.c:3:x", "a.c:3-5", "a.c:3 b.c"),
        *("a.c:0", "a.c:3:0", "a.c:0:3", "a.c:03", "a.c:03:4", "a.c:-3", "a.c:-3:4", "a.c:\u0663"),
        *("a.c:3:4:5", "a.c::3", "a.c :3", "a.c: 3", "a.c: 3:4", "a.c # b.c:3", "a\0.c:3"),
        *('"a.c:3', '"":3', r'"\q":3', r'"\u0000":3', r'"\ud800":3', '"a.c"x:3'),
        *("a.c:" + "9" * 5000, "a.c:" + "9" * 10 + ":4", "a.c:3" + " " * 100_000 + "x"),
        *("a" * 100_000 + ":3", ":1" * 100_000, "a" + ": " * 100_000 + ":3"),
    ],
    ids=lambda text: ascii(text[:16]),
)
def test_a_malformed_entry_is_an_error_with_its_line(text):
    with pytest.raises(InputError, match=r"^k:3:1: error: expected 'path:line'") as error:
        sites(f"# why\r\na.c:1\n{text}\n")
    assert len(str(error.value)) < 400


@pytest.mark.parametrize(
    "name",
    ["a b.c", "#a.c", " a.c", "a ", "a #1.c", "a:3", "a:3#b", '"a".c', "a\nb", "\udce9.c"],
    ids=ascii,
)
@pytest.mark.parametrize("column", [0, 4])
def test_any_path_is_read_as_it_was_written(name, column):
    assert sites(entry_for(Place(os.path.realpath(name), 3, column), ".")) == [(name, 3, column)]


def test_a_far_file_keeps_its_absolute_path():
    assert entry_for(Place("/elsewhere/a.h", 3), ".") == "/elsewhere/a.h:3"


@pytest.mark.parametrize("tool", [["fma-opt"], ["fma-cc", "clang"]], ids=lambda tool: tool[0])
def test_a_bad_list_stops_the_tool(tool):
    write({"k": "\na.c\n"})
    for name, message in [("k", "k:2:1: error"), ("no", "cannot read"), ("-", "must be a file")]:
        done = command(tool[0], "--keep", name, *tool[1:])
        assert done.returncode == 1 and message in done.stderr


def test_version_1_of_the_format():
    folder = ROOT / "tests/data/bisect/stored"
    keep = folder / "version-1.keep"
    gone = warning_lines(read_keep_lists([str(keep)]).warnings())
    assert len(gone) == 2 and all("there is no file" in line for line in gone)
    assert fused(folder / "src/sites.c", keep=keep, warnings="".join(gone)) == {"unlisted"}


@pytest.mark.parametrize("flags", ["-O0", "-g", "-ffp-contract=fast", "-ffast-math", "-save-temps"])
def test_it_holds_under(flags):
    assert fused("src/a.c", flags) == {"second"}


def test_columns():
    write({"a.c": "double f(double a, double b) { return a * a + b; }\n", "k": "a.c:1:45\na.c:1:9"})
    assert fused("a.c") == set()
    assert fused("a.c", "-g", "-gno-column-info") == set()


@pytest.mark.parametrize(
    "line",
    [
        "../src/a.c",
        "{0}/src/a.c -g",
        "{0}/src/a.c -g -ffile-prefix-map={0}=.",
        "../src/a.c -g -ffile-prefix-map={0}=/elsewhere",
        "{0}/src/a.c -ffile-prefix-map={0}/src/=",
    ],
)
def test_out_of_tree(line, tmp_path):
    os.mkdir("build")
    arguments = [word.format(tmp_path) for word in line.split()]
    assert fused(*arguments, keep="../k", cwd="build") == {"second"}


def test_links_to_the_source_and_to_the_list():
    os.mkdir("build")
    os.symlink("../src", "build/linked")
    os.symlink("../k", "build/k")
    assert fused("linked/a.c", cwd="build") == {"second"}


def test_a_list_in_a_pipe_starts_at_the_current_folder():
    assert fused("src/a.c", keep="/dev/stdin", text=Path("k").read_text()) == {"second"}


def test_every_copy():
    source = """\
template <class T> T step(T a, T b) { return a * a + b; }
extern "C" {
float single(float a, float b) { return step(a, b); }
void unrolled(double *a) { for (int i = 0; i < 3; i++) a[i + 1] = step(a[i], a[i + 1]); }
void vectorised(int n, float *a) { while (n--) a[n] = step(a[n], 1.f); }
double other(double a, double b) { return a * a + b; }
}
"""
    write({"a.cpp": source, "k": "a.cpp:1"})
    assert fused("a.cpp", compiler="clang++") == {"other"}


@pytest.mark.parametrize("line", [2, 5])
def test_constant_folding(line):
    folder = ROOT / "tests/data/bisect/folded"
    write({"k": f"{folder}/rank.h:{line}"})
    cc("-O2", folder / "test.c", "-o", "test")
    assert subprocess.run("./test").returncode == 0


def test_fortran_sites_that_are_merged_or_folded():
    source = """\
subroutine merged(a, b, c, d, r, s, which)
  real(8), value :: a, b, c, d
  real(8) r, s
  logical which
  if (which) then
    r = a * b + c
    s = 1
  else
    r = a * b + d
    s = 2
  end if
end
real(8) function folded()
  real(8) a
  a = 0.95d0
  folded = a * 20 - 19
end
real(8) function other(a, b)
  real(8) a, b
  other = a * a + b
end
"""
    write({"src/a.f90": source, "k": "".join(f"src/a.f90:{n}\n" for n in (6, 9, 16, 17))})
    os.mkdir("build")
    options = {"keep": "../k", "cwd": "build", "compiler": "flang"}
    assert fused("../src/a.f90", warnings=f"../k:4:1: {MOVED}", **options) == set()
    write({"k": "".join(f"src/a.f90:{n}\n" for n in (6, 9, 16))})
    assert fused("../src/a.f90", **options) == {"other"}
    assert ".debug_" not in cc(*X86, "../src/a.f90", "-S", "-o", "-", **options).stdout


def test_messages_come_once_and_side_files_are_whole(tmp_path):
    write({"src/a.c": SOURCE + "void f(void) { int idle; }\n", "k": "src/a.c:2\nsrc/a.c:5\n"})
    done = cc(*X86, "-Wall", "-MD", "-g", "-c", "src/a.c")
    assert done.stderr.count("unused variable") == done.stderr.count(f"k:2:1: {MOVED}") == 1
    needs = Path("a.d").read_text().replace("\\\n", "").split()
    assert sorted(needs) == sorted(["a.o:", "src/a.c", "src/a.h", str(tmp_path / "k")])
    assert b".debug_line" in Path("a.o").read_bytes()


def test_a_path_that_does_not_start_at_the_list(tmp_path):
    write({"src/k": "src/a.c:2\n"})
    done = cc(*X86, "-c", "src/a.c", keep="src/k")
    assert done.stderr == (
        f"src/k:1:1: warning: there is no file '{tmp_path}/src/src/a.c'; "
        "a path starts at the list's folder\n"
    )


@pytest.mark.parametrize("source", ["src/a.c", "src/a.f90"])
def test_a_list_for_other_files_leaves_the_object_alone(source):
    fortran = "subroutine f(a, b)\n  a = a * a + b\nend\n"
    write({"src/a.f90": fortran, "other/a.c": SOURCE, "k": "other/a.c:2\nsrc/a.h:2\n"})
    compiler = "clang" if source.endswith(".c") else "flang"
    assert cc(*X86, "-c", source, "-o", "kept.o", compiler=compiler).stderr == ""
    command("fma-cc", "-p", "fuse-fma", llvm_tool(compiler), *X86, "-c", source)
    assert Path("kept.o").read_bytes() == Path("a.o").read_bytes()


def mlir(name, location=""):
    return f"""\
func.func @{name}(%a: f32, %b: f32) -> f32 {{
  %p = arith.mulf %a, %a : f32
  %s = arith.addf %p, %b : f32 {location and f"loc({location})"}
  return %s : f32
}}
"""


def fused_in_mlir(text):
    return {part.partition("(")[0] for part in text.split("func @") if "math.fma" in part}


def test_mlir_by_its_own_lines():
    text = "// -----\n".join(map(mlir, ["add", "multiply", "other"]))
    write({"a.mlir": text, "k": "a.mlir:3\na.mlir:8\n"})
    for flags in ([], ["--split-input-file"]):
        assert fused_in_mlir(opt("a.mlir", *flags)) == {"other"}
    write({"k": "a.mlir:4\n"})
    for flags in ([], ["--split-input-file"]):
        assert fused_in_mlir(opt("a.mlir", *flags, warnings=f"k:1:1: {MOVED}")) == set()


def test_mlir_from_stdin():
    write({"k": "<stdin>:3\n<stdin>:4\n"})
    assert "math.fma" not in opt(text=mlir("f"), warnings=f"k:2:1: {MOVED}")


def test_mlir_by_source_locations():
    listed, other = '"model.py":7:3', '"model.py":9:3'
    kept = {
        "plain": listed,
        "alias": "#listed",
        "named": f'"add"({listed})',
        "range": f"{listed} to :9",
        "callee": f"callsite({listed} at {other})",
        "callee_alias": f"callsite(#listed at {other})",
        "first": f"fused[{listed}, {other}]",
        "last": f'fused<"at">[callsite({other} at "f"({other})), #listed]',
    }
    free = {
        "elsewhere": other,
        "caller": f"callsite(#other at {listed})",
        "callers": f"callsite({other} at callsite(#listed at fused[{listed}]))",
        "unknown": "unknown",
    }
    text = "".join(mlir(*each) for each in (kept | free).items())
    write({"a.mlir": f"{text}#listed = loc({listed})\n#other = loc({other})\n", "k": "model.py:7"})
    assert fused_in_mlir(opt("a.mlir")) == set(free)


def test_a_location_that_leads_to_no_file_matches_by_its_spelling():
    write({"src/model.py": "", "src/k": "model.py:7", "k": ""})
    assert "math.fma" not in opt("--keep", "src/k", text=mlir("f", '"model.py":7:3'))


@pytest.mark.parametrize("has_lines", [True, False])
def test_llvm_ir(has_lines):
    flags = [*X86, "-g" if has_lines else "-g0", "-S", "-emit-llvm", "src/a.c", "-o", "-"]
    write({"a.ll": (text := llvm("clang", *flags, text=""))})
    if not has_lines:
        calls = [n for n, line in enumerate(text.splitlines(), 1) if "= tail call" in line]
        write({"k": f"a.ll:{calls[0]}\na.ll:{calls[2]}\n"})
    output = opt("a.ll")
    assert re.findall(r"define [^@]*@(\w+)[^}]*call [^@]*@llvm\.fm", output) == ["second"]
    llvm("llvm-as", "-o", os.devnull, text=output)


@pytest.mark.parametrize(
    ("edited", "expected", "warning"),
    [
        ("x\n  s = a*b + c;\ny\n  s = a*b + c;\n", [(2, 11), (4, 11)], ""),
        ("\n\nx\n  s = a*b + c;\ny\n  s = a*b + c;\n", [(4, 11), (6, 11)], ""),
        ("\n\nx\n  s = a*b + c;\r\ny\n\ts = a * b + c;\r\n", [(4, 11), (6, 12)], ""),
        ("  s = a*b + c;\n", [(1, 11)], "was edited or removed"),
        ("  s = a*b + c;\n" * 3, [(1, 11), (2, 11), (3, 11)], "now stands 3 times"),
        ("x\ny\nz\n  s = a*b + d;\n", [(4, 11)], "was edited or removed"),
    ],
)
def test_an_entry_follows_its_line(edited, expected, warning):
    write({"b.h": "x\n  s = a*b + c;\ny\n  s = a*b + c;\n"})
    add_to_list("new", [Place(os.path.realpath("b.h"), 4, 11)])
    write({"b.h": edited})
    keep = read_keep_lists(["new"])
    assert sorted({site[1:] for site in keep.entries[0].sites}) == expected
    assert [warning in text for _, text in keep.warnings()] == [True] * bool(warning)


def test_version_2_of_the_format():
    folder = ROOT / "tests/data/bisect/stored"
    keep = read_keep_lists([str(folder / "version-2.keep")])
    # The first entry holds both of the equal lines, which may have changed places.
    assert [sorted({site.line for site in each.sites}) for each in keep.entries] == [[3, 6], [8]]
    assert fused(folder / "src/moved.c", keep=folder / "version-2.keep") == set()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (r"src\a.c:2", "write `/`"),
        ("src/a.c:2 src/a.c:3", "one entry on each line"),
        ("its keep-list entry is src/a.c:2", "write only path:line"),
        ("gone.c:2", "there is no file"),
        ("src/a.h:3", "matches no multiply"),
    ],
)
def test_an_entry_that_cannot_work_gets_a_message(entry, message):
    write({"k": entry})
    (line,) = cc(*X86, "-c", "src/a.c").stderr.splitlines()
    assert line.startswith("k:1:1: warning: ") and message in line
