import ast
import subprocess
import sys

import pytest

from support import ROOT


def test_a_built_wheel_runs_outside_the_checkout(tmp_path):
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--target",
        tmp_path,
        ROOT,
    ]
    subprocess.run(install, check=True, capture_output=True)
    script = "import fma_passes, fma_tools.opt as o; print(fma_passes.__file__); o.main()"
    arguments = [ROOT / "examples/axpy.mlir", "-p", "fuse-fma{target=znver3}"]
    output = subprocess.check_output(
        [sys.executable, "-c", script, *arguments], cwd=tmp_path, text=True
    )
    assert output.startswith(str(tmp_path)) and "math.fma" in output


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("fma_dialect", ("fma_passes", "fma_tools")),
        ("passes", ("fma_tools",)),
        ("passes/fma_passes/planning", ("fma_passes.rewriting", "xdsl.pattern_rewriter")),
        ("tools/fma_tools/numerics", ("fma_passes",)),
        ("tools/fma_tools/text", ("fma_passes",)),
    ],
)
def test_imports_go_one_way(folder, forbidden):
    trees = [ast.parse(path.read_text()) for path in (ROOT / folder).rglob("*.py")]
    imported = [n.module for tree in trees for n in ast.walk(tree) if isinstance(n, ast.ImportFrom)]
    assert imported and not [name for name in imported if name.startswith(forbidden)]


def test_loading_the_plugin_loads_no_pass():
    script = (
        "import sys, fma_passes.universe; print(*sorted(m for m in sys.modules if 'fma_' in m))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [
        b"fma_passes",
        b"fma_passes.universe",
    ]
