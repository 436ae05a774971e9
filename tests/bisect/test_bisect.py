"""`fma-bisect`: the search on simulated failures, its messages, and real projects."""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from fma_tools.bisect import findings
from fma_tools.bisect.search import Bisection, Flaky, NoCulprits
from fma_tools.keep.lists import Place
from support import PATH, ROOT, command, installed, llvm, llvm_tool, runs_haswell

FIRST_RUNS = 2


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("PATH", PATH)


def search(count, passes):
    """The sites found, and the sets that were tried."""
    tried = []
    found = Bisection(range(count), lambda kept: tried.append(kept) or passes(kept)).run()
    return set(found), tried


def most_runs(count, faults):
    runs = []
    for seed in range(200):
        guilty = set(random.Random(seed).sample(range(count), faults))
        found, tried = search(count, guilty.issubset)
        assert found == guilty == tried[-1]
        runs.append(FIRST_RUNS + len(tried))
    return max(runs)


def test_the_number_of_runs():
    """The manual gives these."""
    runs = [most_runs(*each) for each in [(100, 1), (100, 2), (1000, 2), (1000, 5)]]
    assert runs[1] <= 30 and runs[2] <= runs[1] + 8
    assert runs == [17, 26, 31, 73]


@pytest.mark.parametrize("count", [1, 2, 7])
def test_every_site_is_guilty(count):
    assert search(count, lambda kept: len(kept) == count)[0] == set(range(count))


@pytest.mark.parametrize("seed", range(10))
def test_sites_that_fail_only_together(seed):
    alone, *pair = random.Random(seed).sample(range(100), 3)
    found, _ = search(100, lambda kept: alone in kept and not kept.isdisjoint(pair))
    assert found in ({alone, pair[0]}, {alone, pair[1]})


def test_none_can_be_dropped_whatever_the_test_does():
    for seed in range(300):

        def passes(kept, seed=seed):
            chance = random.Random(f"{seed} {sorted(kept)}").random()
            return len(kept) == 12 or (bool(kept) and chance < 0.3)

        found, _ = search(12, passes)
        assert passes(found) and not any(passes(found - {site}) for site in found)


@pytest.mark.parametrize("chance", [0.1, 0.5, 0.9])
def test_a_flaky_test_seldom_gets_a_verdict(chance):
    verdicts = 0
    for seed in range(500):
        generator = random.Random(seed)
        try:
            search(100, lambda _, generator=generator: generator.random() < chance)
            verdicts += 1
        except (Flaky, NoCulprits):
            pass
    assert verdicts <= 15


# It stands in for a build and its test, and so takes a fraction of the time.
STAND_IN = """\
import os, signal, subprocess, sys, time
from fma_tools.keep.lists import KeepList, Place
from fma_tools.keep.bisection import BisectionRun

bisection = BisectionRun.from_environment()
run, keep = int(bisection.folder.rpartition("-")[2]), bisection.added_to(KeepList())

def build(source, header=None):
    sites = [Place(os.path.realpath(header or source), line, 3) for line in (1, 2)]
    bisection.report(source, sites, "a.c: warning: odd\\n")
    return [site in keep for site in sites]

def hang():
    stubborn = "trap '' TERM; echo $$ > draft; mv draft child; exec sleep 100"
    subprocess.run(["sh", "-c", stubborn], start_new_session=True)

"""


def stand_in(code):
    for name in ("a.c", "b.c"):
        Path(name).write_text("one\n\té+ two\n")
    return ["--", sys.executable, "-c", STAND_IN + code]


def bisect(*arguments, status=0):
    done = command("fma-bisect", *arguments)
    assert done.returncode == status, done.stderr
    return done


def test_what_it_shows():
    done = bisect(*stand_in("print('in run', run); sys.exit(not build('a.c')[1])"))
    assert (
        "fails with fewer:\na.c:2:3\n  \té+ two\n" in done.stdout and "FP_CONTRACT" in done.stdout
    )
    assert "run 1: everything fused: fails\n" in done.stderr
    assert done.stderr.endswith(": 1 of 2 sites unfused, to confirm: passes\n")
    assert done.stderr.count("warning: odd") == 1
    folder = re.search("kept in (.*)", done.stderr)[1]
    assert Path(folder, "run-2/output.txt").read_text() == "in run 2\n"


def test_the_caret_counts_characters():
    Path("a.c").write_text("\té+\n")
    assert list(findings.described([Place(os.path.realpath("a.c"), 1, 4)]))[2] == "  \t ^"


@pytest.mark.parametrize(
    ("code", "status", "message"),
    [
        ("build('a.c')", 1, "passes with everything fused"),
        ("bisection.report('a.c')", 1, "nothing that it compiled can be fused"),
        ("build('a.c'); sys.exit('oops')", 1, "fails with nothing fused too.*ends:\n  oops"),
        ("sys.exit('oops')", 2, "never reached fma-cc or fma-opt.*ends:\n  oops"),
        ("bisection.report(None)", 2, "did not rebuild: it compiled nothing"),
        ("run == 1 and build('a.c'); sys.exit(1)", 2, r"did not rebuild\."),
        ("build('a.c'); run == 1 and build('b.c'); sys.exit(1)", 2, "did not rebuild b.c"),
        ("build('a.c', 'h'); sys.exit(run == 1 and bool(build('b.c', 'h')))", 2, "rebuild b.c"),
        ("build('a.c'); run == 2 and build('b.c'); sys.exit(run == 1)", 2, "did not rebuild b.c"),
        ("build('a.c'); sys.exit(run == 1)", 1, "The test is flaky"),
        ("build('a.c'); sys.exit(run != 2)", 1, "not with every known site unfused"),
    ],
)
def test_no_verdict(code, status, message):
    done = bisect("-o", "k", *stand_in(code), status=status)
    assert re.search(message, done.stderr, re.DOTALL), done.stderr
    assert done.stdout == "" and not Path("k").exists()


@pytest.mark.parametrize(
    "code",
    [
        "sys.exit(not (build('a.c')[1] and build('b.c')))",
        "open(f'{run}.ll', 'w'); sys.exit(not build(f'{run}.ll', 'a.c')[1])",
        "run == 1 and build('probe.c'); sys.exit(not build('a.c')[1])",
    ],
    ids=["stops at a failure", "a new name each time", "a probe that is gone"],
)
def test_a_build_may_differ_between_runs(code):
    assert named(bisect(*stand_in(code))) == {"a.c:2"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a command"),
        (["--timeout", "0", "true"], "expected seconds"),
        (["-o", "-", "true"], "must be a file"),
        (["-o", "no/k", "true"], "cannot write"),
        (["-o", "bad", "true"], "bad:1:1: error"),
        (["./missing"], "cannot run './missing'"),
        (["make && ./test"], "use sh -c"),
        (["CC=clang", "make"], "use sh -c"),
        (["fma-cc", "--keep", "missing", "clang"], "build is broken.*missing:1:1: error"),
        (["fma-opt", "-p", "typo"], "build is broken.*typo"),
        (["--timeout", "0.1", "sleep", "100"], "timed out before it compiled"),
    ],
)
def test_bad_input(arguments, message):
    Path("bad").write_text("a.c\n")
    assert re.search(message, bisect(*arguments, status=2).stderr, re.DOTALL)


def test_it_adds_to_a_list():
    os.mkdir("lists")
    Path("lists/k").write_bytes(b"# mine\r\n../a.c:1")
    bisect("-o", "lists/k", *stand_in("sys.exit(not all(build('a.c')))"))
    added = rb'../a.c:2:3  # text: "\t\u00e9+ two"' + b"\r\n"
    assert Path("lists/k").read_bytes() == b"# mine\r\n../a.c:1\r\n" + added


def child_is_gone():
    state = Path("/proc", Path("child").read_text().strip(), "stat")
    return not state.exists() or ") Z " in state.read_text()


@pytest.mark.slow
def test_a_timeout_counts_as_failing():
    code = "ok = build('a.c')[1]; run == 1 and hang(); sys.exit(not ok)"
    done = bisect("--timeout", "3", *stand_in(code))
    assert "run 1: everything fused: timed out" in done.stderr and named(done) == {"a.c:2"}
    assert child_is_gone()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT])
def test_being_stopped(number):
    os.mkfifo("ready")
    hang = "subprocess.run('sleep 100 & echo $! > child; echo > ready; wait', shell=True)"
    code = f"a, b = build('a.c'), build('b.c'); run == 5 and {hang}; sys.exit(not a[0] & b[0])"
    hunt = subprocess.Popen(
        ["fma-bisect", *stand_in(code)],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    Path("ready").read_text()
    hunt.send_signal(number)
    said = hunt.communicate(timeout=30)[1]
    assert hunt.returncode == 130 and child_is_gone()
    assert "must stay unfused:\nb.c:1:3\n" in said
    assert said.endswith("among 2 sites:\na.c:1:3\na.c:2:3\n")


def named(done):
    return set(re.findall(r"^(\S+:\d+):\d+$", done.stdout, re.MULTILINE))


def culprits(folder):
    """Copies the project here."""
    shutil.copytree(ROOT / "tests" / folder, ".", dirs_exist_ok=True)
    files = (path for path in Path().rglob("*") if path.is_file())
    lines = ((path, *each) for path in files for each in enumerate(path.open(), 1))
    return {f"{path}:{number}" for path, number, line in lines if "CULPRIT" in line}


@pytest.mark.parametrize("case", ["geometry", "folded"])
def test_c(case, monkeypatch):
    if "fma" not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("the cases are built with -mfma")
    expected = culprits(f"data/bisect/{case}")
    monkeypatch.setenv("CC", f"fma-cc {llvm_tool('clang')}")
    assert named(bisect("-o", "k", "sh", "run.sh")) == expected
    monkeypatch.setenv("CC", f"fma-cc -p fuse-fma{{guard=off}} --keep k {llvm_tool('clang')}")
    subprocess.run(["sh", "run.sh"], check=True)


@pytest.mark.slow
def test_cpp_in_parallel():
    expected = culprits("data/bisect/cpp")
    make = ["make", "-j2", "-W", "left/util.cpp", "-W", "right/util.cpp"]
    assert named(bisect(*make, f"CXX={llvm_tool('clang++')}")) == expected


@pytest.mark.slow
def test_fortran():
    expected = culprits("data/bisect/fortran")
    done = bisect("sh", "-c", f"fma-cc {llvm_tool('flang')} -O2 test.f90 -o test && ./test")
    assert named(done) == expected and "volatile" in done.stdout


@pytest.mark.sampled(3)
@pytest.mark.parametrize("file", ["gap.mlir", "located.mlir"])
def test_mlir(file):
    expected = culprits("data/bisect/mlir")
    llvm_tool("clang"), llvm_tool("mlir-translate")
    llvm("mlir-opt", "gap.mlir", "--mlir-print-debuginfo", "-o", "located.mlir", text="")
    done = bisect("sh", "run.sh", file)
    assert named(done) == expected and "fma.precise" in done.stdout


@pytest.mark.slow
def test_a_plain_target_fuses_without_the_maths_library():
    """The first run passes only if each type that arm64 fuses is fused."""
    Path("a.c").write_text(
        "volatile double d = .1; volatile float f = .1f; volatile long double l = .1L;\n"
        "int main(void) { return d * 10 - 1 == 0 || f * 10 - 1 == 0 || l * 10 - 1 != 0; }\n"
    )
    done = bisect("sh", "-c", f"fma-cc {llvm_tool('clang')} -O2 a.c && ./a.out", status=1)
    assert "run 1: everything fused: passes" in done.stderr


def test_make_that_does_not_rebuild():
    shutil.copytree(ROOT / "examples/bisect", ".", dirs_exist_ok=True)
    done = bisect("make", f"CC=fma-cc {llvm_tool('clang')}", status=2)
    assert "did not rebuild" in done.stderr


@pytest.mark.slow
def test_it_stops_past_a_few_sites():
    code = "sys.exit(not all([all(build(f'{n}.c')) or n in (0, 3) for n in range(6)]))"
    done = bisect("-o", "k", *stand_in(code))
    assert "tighter than rounding" in done.stdout and "\n1.c\n2.c\n4.c\n5.c\n" in done.stdout
    assert len(Path("k").read_text().splitlines()) == 1 + 8


@pytest.mark.slow
def test_all_goes_on_to_the_end():
    code = "sys.exit(not all([all(build(f'{n}.c')) for n in range(3)]))"
    assert len(named(bisect("--all", *stand_in(code)))) == 6


@pytest.mark.slow
def test_a_hunt_ends_with_the_default_choice():
    """By default only the loop is fused, and the test needs both sites rounded alike."""
    runs_haswell()
    Path("a.c").write_text(
        "volatile double x = .1, y = 10, z = 1; volatile int n = 1;\n"
        "__attribute__((noinline)) double once(void) { return x * y - z; }\n"
        "__attribute__((noinline)) double horner(double s, double t, double u, int n) {\n"
        "  while (n--) s = s * t - u;\n  return s;\n}\n"
        "int main(void) { return once() != horner(x, y, z, n); }\n"
    )
    done = bisect("sh", "-c", f"fma-cc {llvm_tool('clang')} -O2 -march=haswell a.c && ./a.out")
    assert "as fma-cc does by default: fails" in done.stderr and named(done) == {"a.c:4"}


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("case", "compiler"),
    [("geometry", "gcc"), ("cpp", "g++"), ("fortran", "gfortran")],
)
def test_gcc(case, compiler, monkeypatch):
    runs_haswell()
    expected = culprits(f"data/bisect/{case}")
    monkeypatch.setenv("CC", f"fma-cc {installed(compiler)}")
    build = {
        "geometry": "sh run.sh",
        "cpp": "make -B CXX=g++",
        "fortran": "sed -i s/'(a . b)'/a*b/ test.f90; $CC -O2 -c test.f90 && $CC test.o && ./a.out",
    }[case]
    bisect("-o", "k", "sh", "-c", build)
    assert set(re.findall(r"^([^#:]+:\d+)", Path("k").read_text(), re.MULTILINE)) == expected


@pytest.mark.slow
@pytest.mark.parametrize("hunted", ["gcc", "aarch64-linux-gnu-gcc"])
def test_a_list_mends_the_build_for_aarch64(hunted):
    runs_haswell()
    shutil.copytree(ROOT / "examples/bisect", ".", dirs_exist_ok=True)
    arm, qemu = installed("aarch64-linux-gnu-gcc"), installed("qemu-aarch64")
    script = "{} -O2 -static *.c -o test && {} ./test"
    bisect("-o", "k", "sh", "-c", script.format(f"fma-cc {hunted}", qemu * (hunted != "gcc")))
    assert subprocess.run(script.format(arm, qemu), shell=True).returncode
    subprocess.run(script.format(f"fma-cc --keep k {arm}", qemu), shell=True, check=True)


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_a_file_that_changes_in_a_hunt_is_compiled_again(compiler):
    runs_haswell()
    Path("a.c").write_text(
        '#include <stdio.h>\n#include "run.h"\nvolatile double x = .1;\n'
        "int main(void) { puts(RUN); return x * 10 - 1 != 0; }\n"
    )
    header = 'echo "#define RUN \\"$FMA_BISECT_RUN\\"" > run.h'
    build = f"fma-cc {installed(compiler)} -O2 -MD -c a.c && rm a.d && {compiler} a.o && ./a.out"
    done = bisect("sh", "-c", f"{header}; {build}")
    runs = list(Path(re.search("kept in (.*)", done.stderr)[1]).iterdir())
    assert len(runs) == 9 and all((run / "output.txt").read_text() == f"{run}\n" for run in runs)
