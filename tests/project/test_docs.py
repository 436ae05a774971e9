"""The manual's commands give the output that it shows. `...` stands for anything."""

import os
import re
import shutil
import subprocess
from importlib.metadata import version

import pytest

from fma_passes import Reason
from support import PATH, ROOT, command, imported, llvm_tool, runs_haswell

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


SLOW = dict.fromkeys(("jax", "bisect"), pytest.mark.slow)  # They run whole hunts.


@pytest.mark.parametrize(
    "page",
    [pytest.param(p, marks=SLOW.get(p.stem, ()), id=p.stem) for p in PAGES if blocks(p, "console")],
)
def test_commands(page, tmp_path):
    for folder in ("examples", "tests/filecheck"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    environment = os.environ | {"PATH": PATH}
    steps = ((b, s) for b in blocks(page, "console") for s in re.split(r"(?m)^\$ ", b)[1:])
    for block, step in steps:
        line, _, shown = step.partition("\n")
        for tool in re.findall(r"([\w-]+)-22\b", block):
            llvm_tool(tool)
        if re.search(r"leg\b", line):
            imported("jax")
            runs_haswell()
        if "interpret.py" in line and version("xdsl").startswith(("0.73.", "0.74.")):
            continue  # Their interpreters do not round to f32, which is what this example shows.
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(line, shell=True, cwd=tmp_path, env=environment, **options)
        pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", shown)))
        assert done.returncode == 0 and re.fullmatch(pattern, done.stdout, re.DOTALL), done.stdout


def test_python():
    (code,) = blocks(ROOT / "docs/pipelines.md", "python")
    exec(code, {})


@pytest.mark.parametrize("text", blocks(ROOT / "docs/dialect.md", "mlir"))
def test_the_opt_outs_hold(text):
    output = command("fma-opt", "-p", "fuse-fma,lower-fma", text=text).stdout
    assert "arith.mulf" in output and "fma" not in output


def test_the_example_of_an_expectation_is_met():
    (text,) = blocks(ROOT / "docs/command.md", "mlir")
    done = command("fma-opt", "-p", "fuse-fma", "--verify-diagnostics", text=text)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / file if file else page).read_text()
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
        assert not anchor or anchor in slugs


def test_every_reason_is_documented():
    text = (ROOT / "docs/command.md").read_text()
    assert [reason for reason in Reason if f"`{reason}`" not in text] == []
