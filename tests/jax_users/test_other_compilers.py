"""The manual's recipes for IREE and numba, under the real compilers."""

import os
import re
import subprocess
import sys

import pytest

from support import PATH, ROOT, imported, runs_haswell

pytestmark = pytest.mark.slow

TARGET = (
    "--iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu "
    "--iree-llvmcpu-target-cpu=haswell"
)
SECTION = re.search(r"## IREE\n.*?\n## ", (ROOT / "docs/pipelines.md").read_text(), re.S)[0]
PLAIN = "iree-compile $TARGET model.mlir -o model.vmfb\n"
EARLY = """\
iree-compile $TARGET model.mlir --compile-to=dispatch-creation -o lowered.mlir
fma-opt lowered.mlir --via iree-opt -p fuse-fma,{}lower-fma -o fused.mlir
iree-compile $TARGET fused.mlir --compile-from=dispatch-creation -o model.vmfb
"""
RUN = "iree-run-module --module=model.vmfb --function=leg --input=4xf32=0.1 --input=4xf32=0.1"


@pytest.mark.parametrize(
    ("recipe", "holds", "warns"),
    [
        (PLAIN, False, False),
        (EARLY.format(""), False, True),
        (EARLY.format("protect-fma,"), True, False),
        *((each, True, False) for each in re.findall(r"```sh\n(.*?)```", SECTION, re.S)),
    ],
)
def test_iree(recipe, holds, warns, tmp_path):
    imported("iree.compiler")
    runs_haswell()
    model = (ROOT / "tests/filecheck/fma-check/check_stablehlo_all_clear.mlir").read_text()
    (tmp_path / "model.mlir").write_text(model)
    done = subprocess.run(
        ["bash", "-ec", recipe + RUN],
        cwd=tmp_path,
        env=os.environ | {"PATH": PATH, "TARGET": TARGET},
        capture_output=True,
        text=True,
        check=True,
    )
    assert ("=0 0 0 0" in done.stdout, "warning" in done.stderr) == (holds, warns)


def test_numba():
    imported("numba")
    runs_haswell()
    output = subprocess.check_output([sys.executable, ROOT / "examples/numba_hook.py"], text=True)
    assert output == "fastmath: nan\nwith the hook: 0.0\n"


def test_the_benchmark_runs():
    imported("jax")
    options = ["--width=8", "--tokens=2", "--rounds=1"]
    argv = [sys.executable, ROOT / "benchmarks/jax_speed.py", *options]
    assert "paired runs: " in subprocess.check_output(argv, text=True)
