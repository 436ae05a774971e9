"""`--describe`, in each command that has it."""

import json
import shutil
import subprocess
import sys

import pytest

from support import ROOT, command

PROGRAM, DESCRIPTION = ROOT / "examples/npu.mlir", ROOT / "examples/npu.toml"
BAD_INPUT = {"fma-opt": 1, "fma-check": 2, "fma-report": 2}


@pytest.mark.parametrize("name", BAD_INPUT)
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, ":1:1: error: cannot read it"),
        (b"\xff\xfe[", "must be UTF-8"),
        (b"", "describes nothing"),
        (b"[npu]\nmul = arith.mulf\n", ":2:7: error: this is not valid TOML"),
        (b'mul = "arith.mulf"', "'mul' is not a table"),
        (b"[npu]\nmul = [1]", "'npu.mul' needs an op's name"),
        (b'[npu]\nmul = "mulf"', "did you mean 'arith.mulf'?"),
    ],
)
def test_a_bad_file_gets_one_line(name, content, message, tmp_path):
    file = tmp_path / "bad.toml"
    if content is not None:
        file.write_bytes(content)
    done = command(name, PROGRAM, "-p", "fuse-fma", "--describe", file)
    assert done.returncode == BAD_INPUT[name] and not done.stdout
    assert done.stderr.startswith(str(file)) and message in done.stderr
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize("name", BAD_INPUT)
def test_an_op_that_does_not_fit_is_an_error_at_its_place(name, tmp_path):
    (file := tmp_path / "d.toml").write_text('[npu]\nmul = "math.fma"')
    done = command(name, PROGRAM, "-p", "fuse-fma", "--describe", file)
    assert done.returncode == BAD_INPUT[name]
    assert "npu.mlir:2:8: error: 'npu.mul' is described as math.fma" in done.stderr


def test_files_add_up_and_names_may_have_dots(tmp_path):
    first, second = tmp_path / "1.toml", tmp_path / "2.toml"
    first.write_bytes(b'\xef\xbb\xbf[npu]\r\nfp.mul = "arith.mulf"\r\n"npu.sub" = "arith.subf"\r\n')
    second.write_text('[npu.fp]\nmad = "math.fma"')
    text = PROGRAM.read_text().replace("npu.mul", "npu.fp.mul")
    done = command("fma-opt", "--describe", first, "--describe", second, "-pfuse-fma", text=text)
    assert '"npu.fp.mad"(%a, %b, %neg)' in done.stdout and "arith.negf %c" in done.stdout


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_know_the_descriptions(start, tmp_path):
    for name in ("a.mlir", "b.mlir"):
        shutil.copy(PROGRAM, tmp_path / name)
    code = (
        f"import multiprocessing as m, sys; m.set_start_method({start!r}); "
        "from fma_tools.report import main; sys.exit(main())"
    )
    options = [tmp_path, "-j2", "-pfuse-fma", "--json", "--describe", DESCRIPTION]
    output = subprocess.run([sys.executable, "-c", code, *options], capture_output=True).stdout
    assert json.loads(output)["totals"]["fmas"]["after"] == 2


def test_the_checker_finds_what_a_compiler_could_do():
    done = command("fma-check", PROGRAM, "--describe", DESCRIPTION)
    assert done.returncode == 1 and "new NaN" in done.stdout


def test_the_checker_does_not_evaluate_an_op_with_a_setting():
    text = PROGRAM.read_text().replace('"npu.root"(%d)', '"npu.root"(%d) {saturate}')
    options = ("-", "-pfuse-fma{guard=off}", "--describe", DESCRIPTION, "--json")
    leg = json.loads(command("fma-check", *options, text=text).stdout)["kernels"][1]
    assert leg["lost_in"] == ["npu.root"] and leg["status"] != "harm"
