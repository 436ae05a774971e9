"""A small project, and the tools run on it with the keep list `k`."""

import re
from pathlib import Path

from support import command, llvm_tool

X86 = ["-O2", "--target=x86_64-linux-gnu", "-march=znver3"]
MOVED = "warning: this entry matches no multiply, add or divide, so its whole file stays unfused\n"
HEADER = """\
static inline double shared(double a, double b) { return a * a - b; }
static inline double unused(double a, double b) { return a * a - b; }
"""
SOURCE = """\
#include "a.h"
double first(double a, double b) { return a * a + b; }
double second(double a, double b) { return a * a + b; }
double inlined(double a, double b) { return shared(a, b); }
"""


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def cc(*arguments, keep="k", compiler="clang", **options):
    done = command(
        "fma-cc", "-p", "fuse-fma", "--keep", keep, llvm_tool(compiler), *arguments, **options
    )
    assert done.returncode == 0, done.stderr
    return done


def fused(*arguments, warnings="", **options):
    """The functions that have an FMA."""
    done = cc(*X86, *arguments, "-S", "-o", "-", **options)
    assert done.stderr == warnings
    parts = re.split(r"^([a-z]\w*?)_?:", done.stdout, flags=re.MULTILINE)
    bodies = zip(parts[1::2], parts[2::2], strict=True)
    return {name for name, body in bodies if re.search(r"\bvfn?m(add|sub)", body)}


def opt(*arguments, warnings="", **options):
    done = command("fma-opt", "--keep", "k", "-p", "fuse-fma", *arguments, **options)
    assert (done.returncode, done.stderr) == (0, warnings)
    return done.stdout
