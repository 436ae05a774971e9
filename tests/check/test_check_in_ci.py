"""`fma-check` on folders, with baselines, keep lists and limits."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from fma_tools.check.risks import riskiest_lines
from support import BIN, ROOT, command, imported
from support.checking import run

FUSE = ("-p", "fuse-fma{guard=off}")
SINE, AXPY = ((ROOT / f"examples/{name}.mlir").read_text() for name in ("sine", "axpy"))


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples/inner").mkdir(parents=True)
    (tmp_path / "examples/sine.mlir").write_text(SINE)
    (tmp_path / "examples/inner/axpy.ttir").write_text(AXPY)
    return tmp_path


def test_a_folder_gives_one_report_however_many_jobs(project):
    (project / "examples/bad.fir").write_text('"some.op"(')
    one, two = (command("fma-check", "examples", *FUSE, "--json", "-j", n) for n in (1, 2))
    report = json.loads(two.stdout)
    assert (two.returncode, two.stdout) == (1, one.stdout)
    assert [kernel["status"] for kernel in report["kernels"]] == ["changed", "harm"]
    assert [each["file"] for each in report["unreadable"]] == ["examples/bad.fir"]
    assert run("examples/inner", "examples/bad.fir", *FUSE)[0] == 2


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_an_interrupt_still_gives_the_ranking_so_far(project, jobs):
    os.mkfifo(project / "waits.mlir")  # Nothing is written to it, so the check cannot end.
    arguments = ["examples/sine.mlir", "waits.mlir", *FUSE, "-j", jobs, "--write-keep", "fma.keep"]
    with subprocess.Popen(
        [BIN / "fma-check", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any("HARM" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        rest, errors = process.stdout.read(), process.stderr.read()
    assert (process.returncode, errors.count("\n")) == (130, 1) and "interrupted" in errors
    assert "The riskiest lines:\n  examples/sine.mlir:" in rest
    assert not (project / "fma.keep").exists()


def test_equally_grave_lines_are_ranked_by_the_functions_they_reach():
    def kernel(name, line, event):
        blame = {"file": "a.c", "line": line, "column": 1}
        findings = {event: {"harm": True, "possible": False, "rests_on": [], "blame": blame}}
        return {"name": name, "findings": findings, "failed": [], "limits": {}}

    lines = {"a": 1, "b": 2, "c": 2, "d": 2, "e": 3, "f": 3}
    kernels = [*(kernel(name, n, "jump") for name, n in lines.items()), kernel("g", 4, "new-nan")]
    assert [each["line"] for each in riskiest_lines(kernels)] == [4, 2, 3, 1]


def test_the_parts_of_a_split_file_stand_alone(project):
    text = "// -----\n".join([SINE, '"bad.op"(\n', SINE])
    (project / "split.mlir").write_text(text)
    status, report = run("split.mlir", "--split-input-file", *FUSE, "--write-keep", "fma.keep")
    first, last = report["kernels"]
    assert (status, len(report["unreadable"])) == (1, 1)
    assert last["line"] - first["line"] == SINE.count("\n") + 3
    status, report = run("split.mlir", "--split-input-file", *FUSE, "--keep", "fma.keep")
    assert (status, report["summary"]["harmed"]) == (2, 0)
    (project / "one.keep").write_text(last["findings"]["new-nan"]["blame"]["keep"])
    done = command("fma-check", "split.mlir", "--split-input-file", *FUSE, "--keep", "one.keep")
    assert done.stdout.count("  HARM\n") == 1 and "warning" not in done.stderr


def test_two_split_files_are_compared_part_by_part(project):
    (project / "a.mlir").write_text(f"{AXPY}// -----\n{AXPY}")
    (project / "b.mlir").write_text(f"{AXPY}// -----\n{AXPY.replace('addf', 'subf')}")
    _, report = run("a.mlir", "b.mlir", "--split-input-file")
    assert [kernel["status"] for kernel in report["kernels"]] == ["unchanged", "harm"]
    status, error = run("a.mlir", "examples/sine.mlir", "--split-input-file")
    assert status == 2 and "its number of parts is 1, and the other file's 2" in error


def test_a_baseline_fails_only_on_what_is_new(project):
    (project / "old.json").write_text(json.dumps(run("examples", *FUSE)[1]))
    (project / "examples/sine.mlir").write_text("\n\n" + SINE)
    assert run("examples", *FUSE, "--baseline", "old.json")[0] == 0
    assert run("examples", *FUSE, "--baseline", "old.json", "--fail-on", "change")[0] == 1
    shutil.copy(project / "examples/sine.mlir", project / "examples/other.mlir")
    status, report = run("examples", *FUSE, "--baseline", "old.json")
    assert (status, [k["known"] for k in report["kernels"]]) == (1, [[], [], ["new-nan"]])


def test_a_report_of_the_first_release_is_a_baseline():
    assert run("examples", *FUSE, "--baseline", ROOT / "tests/data/check/format-1.json")[0] == 0


@pytest.mark.parametrize("text", ["", "[]", '{"format": 2}', '{"format": 1, "kernels": [1]}'])
def test_a_bad_baseline_is_bad_input(project, text):
    (project / "old.json").write_text(text)
    status, error = run("examples", *FUSE, "--baseline", "old.json")
    assert status == 2 and error.startswith("old.json")


def test_the_blamed_keep_list_entry_mends_the_harm(project):
    _, report = run("examples/sine.mlir", *FUSE)
    (project / "fma.keep").write_text(report["kernels"][0]["findings"]["new-nan"]["blame"]["keep"])
    assert run("examples", *FUSE, "--keep", "fma.keep")[0] == 0


@pytest.mark.parametrize(
    ("limit", "label"),
    [
        ("--max-ulp=0.1", "max-ulp"),
        ("--fail-on=change", "change"),
        ("--fail-on=lost-zero", "lost zero"),
    ],
)
def test_a_passed_limit_has_an_example_and_blame(limit, label):
    done = command("fma-check", "examples/inner", *FUSE, limit)
    assert done.returncode == 1 and f"\n  {label}: %r: " in done.stdout
    assert "blame the math.fma at examples/inner/axpy.ttir:3:8" in done.stdout


def test_a_plain_axpy_has_no_findings():
    assert run("examples/inner", *FUSE)[1]["kernels"][0]["findings"] == {}


@pytest.mark.parametrize("bounds", ["2,1", "1", "0,inf", "a=1e39,1e40", "b=0,1", "1e-60,2e-60"])
def test_a_bad_range_is_bad_input(bounds):
    done = command("fma-check", "examples/inner", *FUSE, f"--range={bounds}")
    assert done.returncode == 2 and "error: " in done.stderr and "Traceback" not in done.stderr


def test_a_long_name_is_shortened_in_text_alone(project):
    name = "@" + "long" * 100
    (project / "long.mlir").write_text(AXPY.replace("@axpy", name))
    assert max(map(len, command("fma-check", "long.mlir", *FUSE).stdout.splitlines())) < 200
    assert run("long.mlir", *FUSE)[1]["kernels"][0]["function"] == name


@pytest.mark.slow
def test_the_plot_names_its_outliers(project):
    imported("matplotlib")
    (project / "both.mlir").write_text(
        AXPY + AXPY.replace("@axpy", "@same").replace("addf", "mulf")
    )
    command("fma-check", "both.mlir", *FUSE, "--plot", "errors.svg")
    picture = (project / "errors.svg").read_text()
    assert "@axpy line 1" in picture and "@same" not in picture


def test_a_crash_is_no_verdict():
    script = "import fma_tools.check as c, fma_tools.cli.entry as e; c.main = None; exit(e.check())"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 2 and "a fault in fma-opt itself" in done.stderr
