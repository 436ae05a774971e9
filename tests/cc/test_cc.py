"""`fma-cc` in front of real compilers."""

import json
import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from support import BIN, installed, llvm_tool

X86 = ["--target=x86_64-linux-gnu", "-march=znver3"]
ARM = ["--target=aarch64-linux-gnu", "-mcpu=neoverse-v1"]
FMA = re.compile(r"\b(?:vfn?m(?:add|sub)\w+|fn?m(?:add|sub)|fml[as])\b")

SOURCES = {
    "kernels.c": """\
double cubic(double x) { return ((0.1 * x + 0.2) * x + 0.3) * x + 0.4; }
double dot(int n, double *a, double *b) {
  double sum = 0;
#pragma clang loop vectorize(disable) interleave(disable) unroll(disable)
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}
""",
    "pragma.c": """\
double apart(double a, double x, double y) {
#pragma clang fp contract(off)
  return a * x + y;
}
""",
    "plain.c": """\
double total(int n, double *a) { double s = 0; while (n--) s += a[n] / n; return s; }
int main(void) { return 0; }
""",
    "plain.cpp": """\
struct Guard { ~Guard(); };
template <class T> T twice(T (*f)(T), T x) { Guard g; if (x < 0) throw x; return f(f(x)); }
int run(int (*f)(int), int n) { try { return twice(f, n); } catch (int e) { return -e; } }
""",
    "plain.f90": """\
subroutine shift(n, a)
  real(8) a(n)
  a = a + 1
end
""",
    "kernels.f90": """\
module kernels
contains
  real(8) function horner(n, c, x)
    real(8) c(n), x
    horner = 0; do i = 1, n; horner = horner * x + c(i); end do
  end
  real(8) function dot(n, a, b)
    real(8) a(n), b(n)
    dot = 0
    do i = 1, n
      dot = dot + a(i) * b(i)
    end do
  end
end
""",
    "broken.c": "int broken(void) { return missing; }\n",
    "late.c": """\
void risky(void) __attribute__((warning("only the back end sees this")));
void late(void) {
  int unused;
  risky();
#ifdef BAD
  __asm__("bogus");
#endif
}
""",
    "noisy.c": "double noisy(double a) { int unused; return a * a + 1; }\n",
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """Every test also checks that no temporary file is left."""
    for name, text in SOURCES.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "tmp").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    yield
    assert os.listdir(tmp_path / "tmp") == []


@pytest.fixture
def clang():
    return llvm_tool("clang")


def compiler_for(source):
    return llvm_tool({".c": "clang", ".cpp": "clang++", ".f90": "flang"}[Path(source).suffix])


def run(*argv, status=0, text=""):
    done = subprocess.run(argv, input=text, capture_output=True, errors="surrogateescape")
    assert done.returncode == status, done.stderr
    return done


def cc(*argv, **options):
    return run("fma-cc", *argv, **options)


def fused(assembly):
    """The functions that have an FMA."""
    parts = re.split(r"^(?:_QMkernelsP)?([a-z]\w*):", assembly, flags=re.MULTILINE)
    return {name for name, body in zip(parts[1::2], parts[2::2], strict=True) if FMA.search(body)}


def same_bytes(first, second):
    return Path(first).read_bytes() == Path(second).read_bytes()


@pytest.mark.parametrize(
    "flags",
    [X86, [*X86, "-ffp-contract=fast"], [*X86, "-ffast-math"], [*ARM, "-ffp-contract=fast"]],
    ids=" ".join,
)
def test_the_back_end_emits_what_was_decided(clang, flags):
    argv = [clang, *flags, "-O2", "-S", "-o", "-", "kernels.c"]
    assert fused(run(*argv).stdout) == {"cubic", "dot"}
    assert fused(cc("-p", "fuse-fma{target=znver3}", *argv).stdout) == {"cubic"}


@pytest.mark.parametrize("target", [X86, ARM], ids=["x86", "arm"])
def test_a_pragma_holds_under_fast(clang, target):
    argv = [clang, *target, "-O2", "-ffp-contract=fast", "-S", "-o", "-", "pragma.c"]
    assert fused(cc(*argv).stdout) == set()


def test_contraction_off_holds(clang):
    argv = [clang, *X86, "-O2", "-ffp-contract=off", "-S", "-o", "-", "kernels.c"]
    assert cc(*argv).stdout == run(*argv).stdout


def test_fortran():
    argv = [llvm_tool("flang"), *X86, "-O2", "-S", "-o", "-", "kernels.f90"]
    done = cc("--remarks", *argv)
    assert fused(done.stdout) == {"horner"} and Path("kernels.mod").exists()
    assert re.search(r"kernels.f90:5:\d+: remark", done.stderr)
    assert done.stdout == cc(*argv).stdout


@pytest.mark.parametrize(
    "line",
    [
        "plain.c -O0",
        "plain.c -O2 -g -grecord-command-line -frecord-command-line",
        "plain.c -O2 -ffast-math",
        "plain.c -O2 -fsanitize=address,undefined",
        "plain.c -O2 -fno-integrated-as",
        "plain.cpp -O0 -g",
        "plain.cpp -O2",
        "plain.f90 -O2",
    ],
)
def test_nothing_to_decide(line, monkeypatch):
    argv = [compiler_for(line.split()[0]), *X86, *line.split(), "-c", "-o", "ours.o"]
    run(*argv)
    os.rename("ours.o", "theirs.o")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imports = cc(*argv).stderr
    assert "fma_tools.cc" in imports and "xdsl" not in imports
    assert same_bytes("ours.o", "theirs.o")


def test_remarks_have_lines_and_leave_the_object_alone(clang):
    argv = [clang, *X86, "-O2", "-c", "kernels.c", "-o"]
    assert cc(*argv, "quiet.o").stderr == ""
    remarks = cc("--remarks", *argv, "told.o").stderr
    assert set(re.findall(r"^kernels.c:(\d+):\d+: remark", remarks, re.MULTILINE)) == {"1", "5"}
    assert same_bytes("quiet.o", "told.o")


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    "line",
    [
        "--version",
        "-dumpmachine",
        "-E kernels.c",
        "-M kernels.c",
        "-fsyntax-only -Wall noisy.c",
        "-### -c kernels.c",
        "-c -fno-such-flag kernels.c",
        "-c absent.c plain.c",
        "-c -Wall -lm -fcolor-diagnostics noisy.c",
        "-c -Werror -lm noisy.c",
        "-c broken.c",
        "-c -Wall late.c",
        "-c -Wall -DBAD late.c",
    ],
)
def test_messages_and_status_are_the_compilers(clang, line):
    theirs = subprocess.run([clang, *line.split()], capture_output=True, text=True)
    ours = cc(clang, *line.split(), status=theirs.returncode)
    assert (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)


def test_a_terminal_gets_colours(clang, monkeypatch):
    def on_terminal(*argv):
        reader, writer = os.openpty()
        subprocess.run(argv, stderr=writer, check=True)
        os.write(writer, b"\0")
        shown = b""
        while not shown.endswith(b"\0"):
            shown += os.read(reader, 4096)
        os.close(reader)
        os.close(writer)
        return shown

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    argv = [clang, "-c", "-Wall", "-lm", "noisy.c"]
    assert b"\x1b[" in on_terminal(*argv) == on_terminal("fma-cc", *argv)


def test_compile_and_link_with_odd_names(clang):
    name = os.fsdecode(b'a "b" $c \\ \xff\n')
    os.rename("kernels.c", f"{name}.c")
    cc(clang, "-O2", f"{name}.c", "plain.c", "-o", name)
    run(f"./{name}")


def test_a_failure_stops_the_link_but_not_other_sources(clang):
    Path("broken.o").write_text("stale")
    cc(clang, "-c", "broken.c", "plain.c", status=1)
    assert Path("plain.o").exists() and not Path("broken.o").exists()
    done = cc(clang, "-Wall", "broken.c", "noisy.c", "plain.c", status=1)
    assert "unused" in done.stderr and "ld" not in done.stderr and not Path("a.out").exists()
    assert "undefined reference to `main'" in cc(clang, "kernels.c", status=1).stderr


def test_a_crash(clang):
    Path("crash.c").write_text("#pragma clang __debug crash\n")
    Path("crash.o").write_text("stale")
    done = subprocess.run(["fma-cc", clang, "-c", "crash.c"], capture_output=True, text=True)
    assert done.returncode > 128 and "signal" in done.stderr and not Path("crash.o").exists()


def test_source_from_stdin(clang):
    done = cc(clang, *X86, "-O2", "-S", "-o", "-", "-xc", "-", text=SOURCES["kernels.c"])
    assert fused(done.stdout) == {"cubic"}


def test_side_files(clang):
    flags = "-g -gsplit-dwarf --coverage -MD -MJ entry.json --serialize-diagnostics messages.dia"
    argv = [clang, "-O2", "-Wall", *flags.split(), "-c", "noisy.c"]
    made = []
    for launcher in ([], ["fma-cc"]):
        run(*launcher, *argv)
        files = sorted(path for path in Path().glob("*.*") if path.name not in SOURCES)
        made.append({path.name: path.read_bytes() for path in files})
        for path in files:
            path.unlink()
    theirs, ours = made
    assert ours.keys() == theirs.keys()
    assert json.loads(ours["entry.json"].rstrip(b",\n"))["file"] == "noisy.c"
    for name in ("noisy.d", "noisy.gcno", "noisy.dwo", "messages.dia"):
        assert ours[name] == theirs[name]


def test_save_temps(clang):
    done = cc("--remarks", clang, *X86, "-O2", "-save-temps", "-c", "kernels.c")
    assert fused(Path("kernels.s").read_text()) == {"cubic"} and Path("kernels.o").exists()
    assert "kernels.c:5:" in done.stderr and "warning" not in done.stderr


def test_precompiled_header(clang):
    os.rename("kernels.c", "kernels.h")
    cc(clang, *X86, "-O2", "kernels.h", "-o", "k.pch")
    command = (clang, *X86, "-O2", "-include-pch", "k.pch", "-S", "-o", "-", "plain.c")
    assert fused(cc("-p", "fuse-fma", *command).stdout) == {"cubic"}
    assert fused(cc(*command).stdout) == set()


@pytest.mark.slow
def test_a_response_file_beyond_the_systems_limit(clang):
    Path("flags").write_text("plain.c -o 'the program'\n" + f"-L{'x' * 20_000}\n" * 110)
    cc(clang, "@flags", "-nostdlib", "-Wl,-e,main")
    assert Path("the program").exists()


def test_verbose(clang):
    shown = cc(clang, "-v", "plain.c").stderr
    assert shown.count("InstalledDir") == shown.count("End of search list") == 1
    assert shown.count('"-cc1"') == 2


@pytest.mark.parametrize("flag", ["-emit-llvm", "-fembed-bitcode"])
def test_out_of_reach(clang, flag):
    argv = [clang, *X86, "-O2", flag, "-c", "kernels.c", "-o"]
    run(*argv, "theirs.o")
    (line,) = cc(*argv, "ours.o").stderr.splitlines()
    assert line.startswith("fma-cc: warning:") and same_bytes("ours.o", "theirs.o")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("true -c plain.c", "'true' is not Clang, Flang or GCC"),
        ("no-such-compiler -c plain.c", "cannot run 'no-such-compiler'"),
        ("-p fuse-fam clang-22 -c plain.c", "did you mean 'fuse-fma'?"),
    ],
)
def test_refusals(line, message):
    assert message in cc(*line.split(), status=1).stderr and not Path("plain.o").exists()


def test_own_options():
    assert "COMPILER" in cc("--help").stdout and cc("--version").stdout.startswith("fma-cc ")
    assert "name a compiler" in cc(status=2).stderr


def test_another_pipeline(clang):
    done = cc("-p", "unfuse-fma", clang, *X86, "-O2", "-S", "-o", "-", "kernels.c")
    assert fused(done.stdout) == set()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_being_stopped(clang, number):
    os.mkfifo("slow.h")
    Path("slow.c").write_text('#include "slow.h"\n')
    Path("slow.o").write_text("stale")
    launcher = subprocess.Popen(
        ["fma-cc", clang, "-c", "slow.c"], preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    )
    with open("slow.h", "wb", buffering=0) as header:  # This waits for the compiler to open it.
        launcher.send_signal(number)
        assert launcher.wait(30) == -number and not Path("slow.o").exists()
        with pytest.raises(BrokenPipeError):  # The compiler is gone too.
            header.write(b"\n")


def test_make(clang):
    Path("Makefile").write_text("plain: plain.o kernels.o noisy.o\n")
    run("make", "-j3", f"CC=fma-cc {shlex.quote(clang)}", "CFLAGS=-O2")
    run("./plain")


def test_cmake(clang):
    lists = "cmake_minimum_required(VERSION 3.17)\nproject(p C)\nadd_library(k kernels.c)\n"
    Path("CMakeLists.txt").write_text(lists)
    settings = {"COMPILER": clang, "COMPILER_LAUNCHER": "fma-cc;--remarks", "FLAGS": " ".join(X86)}
    options = [f"-DCMAKE_C_{name}={value}" for name, value in settings.items()]
    run("cmake", "-B", "build", "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY", *options)
    assert "kernels.c:1:" in run("cmake", "--build", "build").stderr


def test_inline_assembly_that_is_used_several_times(tmp_path):
    source = tmp_path / "probe.c"
    source.write_text(
        'static void probe(void) { __asm__ volatile("nop"); }\n'
        'void first(void) { probe(); __asm__ volatile("nop"); probe(); }\n'
        'void second(void) { __asm__ volatile("nop"); probe(); }\n'
    )
    clang = [llvm_tool("clang"), "-O2", "-S", "-o", "-", source]
    use_lists = subprocess.check_output([*clang, "-emit-llvm", "-Xclang", "-emit-llvm-uselists"])
    assert b"uselistorder ptr asm" in use_lists
    assert subprocess.check_output([BIN / "fma-cc", *clang]) == subprocess.check_output(clang)


@pytest.mark.slow
@pytest.mark.parametrize("order", ["ccache fma-cc {}", "fma-cc {} ccache"])
def test_ccache_caches_and_sees_an_edited_list(clang, order, monkeypatch):
    installed("ccache")
    monkeypatch.setenv("CCACHE_DIR", os.path.abspath("cache"))
    monkeypatch.setenv("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime")
    monkeypatch.delenv("CCACHE_DISABLE", raising=False)
    launcher = order.format("--passes=fuse-fma --keep=k").split()
    has_fma = []
    for entries in ("", "", "kernels.c:1", "kernels.c:1", ""):
        Path("k").write_text(entries)
        run(*launcher, os.path.basename(clang), *X86, "-O2", "-c", "kernels.c")
        has_fma.append("vfmadd" in run(llvm_tool("llvm-objdump"), "-d", "kernels.o").stdout)
    counts = dict(map(str.split, run("ccache", "--print-stats").stdout.splitlines()))
    assert has_fma == [True, True, False, False, True] and counts["cache_miss"] == "2"


def test_nvcc_is_refused_with_the_way_to_clang():
    Path("nvcc").write_text("#!/bin/sh\necho 'nvcc: NVIDIA (R) Cuda compiler driver'\n")
    Path("nvcc").chmod(0o755)
    assert "fma-cc clang++ --cuda-gpu-arch" in cc("./nvcc", "-c", "a.cu", status=1).stderr
