"""Build and run programs that contraction breaks, and show which settings let each pass.

A program passes by exiting with 0. Its first line is a comment that says what fusion changes.
With --patch, each program is hunted, patched, and then built by the plain compilers.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from toolchain import run

FMA_CC = str(Path(sys.executable).parent / "fma-cc")
FMA_BISECT = str(Path(sys.executable).parent / "fma-bisect")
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent / "failures")
    parser.add_argument("--patch", action="store_true", help="try the patches of fma-bisect")
    args = parser.parse_args()
    folder = args.folder
    sources = sorted(path for path in folder.glob("*") if path.suffix in COMPILERS)
    if not sources:
        sys.exit(f"error: no programs in {folder}")
    if args.patch:
        print_patches(sources)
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
