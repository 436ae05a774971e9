"""Build and run programs that contraction breaks, and show which settings let each pass.

A program passes by exiting with 0. Its first line is a comment that says what fusion changes.
With --patch, each program is hunted, patched, and then built by the plain compilers.
With --check, the lines that fma-check names are compared with those that a hunt finds.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from fma_tools.check.risks import riskiest_lines
from toolchain import run

FMA_CC = str(Path(sys.executable).parent / "fma-cc")
FMA_BISECT = str(Path(sys.executable).parent / "fma-bisect")
FMA_CHECK = str(Path(sys.executable).parent / "fma-check")
GCC = {".c": "gcc", ".cpp": "g++", ".f90": "gfortran"}
COMPILERS = {".c": "clang-22", ".cpp": "clang++-22", ".f90": "flang-22"}
# What goes before the compiler, and what after it.
SETTINGS: dict[str, tuple[list[str], list[str]]] = {
    "on": ([], []),
    "off": ([], ["-ffp-contract=off"]),
    "fma-cc": ([FMA_CC], []),
    "fma-cc -p fuse-fma": ([FMA_CC, "-p", "fuse-fma"], []),
}


def passes(source: Path, launcher: list[str], flags: list[str], gcc: bool = False) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/program"
        name = (GCC if gcc else COMPILERS)[source.suffix]
        compiler = [*launcher, name, "-O2", "-march=haswell", *flags]
        run(*compiler, str(source), "-lm", "-o", program)
        try:
            return subprocess.run([program], capture_output=True, timeout=10).returncode == 0
        except subprocess.TimeoutExpired:
            return False


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def hunt_and_patch(source: Path, compiler: str) -> tuple[bool, str]:
    """Whether a hunt wrote a patch, which is then applied, and its reason for any gap."""
    diff = source.with_name(f"{compiler}.diff")
    build = f'"$0" {compiler} -O2 -march=haswell "$1" -lm -o t && ./t'
    hunt = [FMA_BISECT, "--patch", diff.name, "--timeout", "30", "sh", "-c", build, FMA_CC]
    done = subprocess.run([*hunt, source], cwd=source.parent, capture_output=True, text=True)
    if diff.exists():
        run("patch", "-s", "-p1", "-d", str(source.parent), "-i", diff.name)
    reasons = "; ".join(dict.fromkeys(re.findall("not mended: (.*)", done.stdout)))
    return diff.exists(), done.stderr.splitlines()[-1] if done.returncode else reasons


def patched(source: Path) -> tuple[str, str]:
    """The outcome and a remark. GCC may fuse sites that Clang does not, so it may need a hunt."""
    fast = ["-O3", "-ffp-contract=fast"]
    builds = {"LLVM": ([], False), "LLVM, fast": (fast, False), "GCC": (fast, True)}
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copy(source, folder))
        for compilers, outcome in ((COMPILERS, "pass"), (GCC, "pass after a second hunt")):
            is_written, reason = hunt_and_patch(copy, compilers[source.suffix])
            if not is_written:
                return "no patch" if compilers is COMPILERS else "FAIL", reason
            failed = [name for name, how in builds.items() if not passes(copy, [], *how)]
            if not failed:
                return outcome, reason
    return "FAIL", f"under {' and '.join(failed)}"


def print_patches(sources: list[Path]) -> None:
    print_row("program", "patched", "reason")
    print_row(*["---"] * 3)
    outcomes = []
    for source in sources:
        outcome, reason = patched(source)
        outcomes.append(outcome)
        print_row(source.name, outcome, reason)
    print_row("total that pass after one hunt", f"{outcomes.count('pass')} of {len(outcomes)}", "")


def guilty_lines(source: Path) -> set[int]:
    """Those of the sites that a hunt has to leave unfused."""
    build = f'"$0" {COMPILERS[source.suffix]} -O2 -march=haswell "$1" -lm -o t && ./t'
    hunt = [FMA_BISECT, "-o", "found.keep", "--timeout", "30", "sh", "-c", build, FMA_CC]
    done = subprocess.run([*hunt, source], cwd=source.parent, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"error: the hunt in {source.name} failed:\n{done.stderr}")
    entries = source.with_name("found.keep").read_text()
    return {int(line) for line in re.findall(rf"^{re.escape(source.name)}:(\d+)", entries, re.M)}


def named_lines(source: Path) -> dict[int, str]:
    """With their levels. The main program is left out, since it holds the inputs that fail."""
    words = [COMPILERS[source.suffix], "-O2", "-march=haswell", "-c", source.name]
    entry = {"directory": str(source.parent), "file": source.name, "arguments": words}
    (database := source.with_name("compile_commands.json")).write_text(json.dumps([entry]))
    done = subprocess.run([FMA_CHECK, "--json", database], capture_output=True, text=True)
    if not done.stdout:
        sys.exit(f"error: the check of {source.name} failed:\n{done.stderr}")
    kernels = json.loads(done.stdout)["kernels"]
    lines = riskiest_lines([k for k in kernels if k["function"] not in ("@main", "@_QQmain")])
    return {each["line"]: each["level"] for each in lines}


def print_checks(sources: list[Path]) -> None:
    print_row("program", "guilty lines", "named by `fma-check`")
    print_row(*["---"] * 3)
    levels = []
    for source in sources:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(shutil.copy(source, folder))
            guilty, named = guilty_lines(copy), named_lines(copy)
        levels.append(next((level for line, level in named.items() if line in guilty), "no"))
        print_row(source.name, ", ".join(map(str, sorted(guilty))), levels[-1])
    print_row("total named", "", f"{len(levels) - levels.count('no')} of {len(levels)}")
    print_row("total named as harm", "", f"{levels.count('harm')} of {len(levels)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent / "failures")
    parser.add_argument("--patch", action="store_true", help="try the patches of fma-bisect")
    parser.add_argument("--check", action="store_true", help="try fma-check on the guilty lines")
    args = parser.parse_args()
    folder = args.folder
    sources = sorted(path for path in folder.glob("*") if path.suffix in COMPILERS)
    if not sources:
        sys.exit(f"error: no programs in {folder}")
    if args.patch or args.check:
        (print_patches if args.patch else print_checks)(sources)
        return
    print_row("program", "what changes", *(f"`{name}`" for name in SETTINGS))
    print_row(*["---"] * (2 + len(SETTINGS)))
    rows = []
    for source in sources:
        rows.append([passes(source, *setting) for setting in SETTINGS.values()])
        changes = source.read_text().partition("\n")[0].lstrip("/! ")
        print_row(source.name, changes, *("pass" if passed else "FAIL" for passed in rows[-1]))
    totals = (f"{sum(column)} of {len(rows)}" for column in zip(*rows, strict=True))
    print_row("total that pass", "", *totals)


if __name__ == "__main__":
    main()
