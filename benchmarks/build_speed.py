"""Time a build with fma-cc beside the compiler alone, and see how fma-opt grows with LLVM IR."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

BIN = Path(sys.executable).parent
WITH_LOOPS = Path(__file__).parent.parent / "examples/loops.c"
FUNCTION = """define double @f{0}(ptr %x, i64 %n, double %a) #0 {{
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi double [ {0}.0, %entry ], [ %total, %loop ]
  %address = getelementptr inbounds double, ptr %x, i64 %i
  %value = load double, ptr %address, align 8
  %scaled = call double @llvm.fmuladd.f64(double %value, double %a, double 1.0)
  store double %scaled, ptr %address, align 8
  %total = call double @llvm.fmuladd.f64(double %scaled, double %value, double %sum)
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret double %total
}}
"""
ENDING = """declare double @llvm.fmuladd.f64(double, double, double)
attributes #0 = { "target-cpu"="znver4" }
"""


class Cost(NamedTuple):
    """What one command took."""

    seconds: float
    cpu_seconds: float
    """Those of the command and its children. The resident worker is not one of them."""
    mebibytes: float


def cost(*command: str | Path) -> Cost:
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        sys.exit(f"error: {command[0]} failed")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu_seconds, usage.ru_maxrss / 1024)


def compare_builds(sources: list[str], flags: list[str], folder: str) -> None:
    """One file at a time, each side by the median of runs in random order."""
    integers, object_ = f"{folder}/integers.c", f"{folder}/object.o"
    Path(integers).write_text("int main(int count, char **words) { return count - 1; }")

    def compiling(source: str | Path) -> list[str]:
        return ["clang-22", *flags, "-c", str(source), "-o", object_]

    show_extra("the file that starts the worker", *paired(compiling(WITH_LOOPS), rounds=1))
    costs = [paired(compiling(source)) for source in sources]
    theirs, ours = (combined(sum, side) for side in zip(*costs, strict=True))
    print(
        f"{len(sources)} files: Clang takes {theirs.seconds:.1f} s, "
        f"fma-cc {ours.seconds / theirs.seconds:.2f} times that, "
        f"and {ours.cpu_seconds / theirs.cpu_seconds:.2f} times the CPU time"
    )
    show_extra("a file with no floats", *paired(compiling(integers), rounds=25))
    show_extra("a link", *paired(["clang-22", object_, "-o", f"{folder}/program"], rounds=25))


def show_extra(name: str, theirs: Cost, ours: Cost) -> None:
    print(
        f"{name}: {ours.seconds - theirs.seconds:.3f} s more than Clang's {theirs.seconds:.3f} s, "
        f"and {ours.cpu_seconds - theirs.cpu_seconds:.3f} s more CPU time"
    )


def paired(command: list[str], rounds: int = 5) -> tuple[Cost, Cost]:
    """The cost without fma-cc, and with it."""
    launchers = [(), (str(BIN / "fma-cc"),)]
    costs: dict[tuple[str, ...], list[Cost]] = {launcher: [] for launcher in launchers}
    for _ in range(rounds):
        for launcher in random.sample(launchers, 2):
            costs[launcher].append(cost(*launcher, *command))
    return combined(median, costs[launchers[0]]), combined(median, costs[launchers[1]])


def combined(combine: Callable[[Sequence[float]], float], costs: Iterable[Cost]) -> Cost:
    return Cost(*map(combine, zip(*costs, strict=True)))


def show_growth() -> None:
    costs = []
    for lines in (100_000, 1_000_000):
        with tempfile.NamedTemporaryFile("w", suffix=".ll") as file:
            functions = map(FUNCTION.format, range(lines // FUNCTION.count("\n")))
            print(*functions, ENDING, sep="", file=file, flush=True)
            costs.append(cost(BIN / "fma-opt", file.name, "-p", "fuse-fma", "-o", os.devnull))
    (few_seconds, _, few_bytes), (seconds, _, memory) = costs
    print(
        f"from 100,000 to 1,000,000 lines: {seconds / few_seconds:.1f} times as long "
        f"({seconds:.0f} s), {memory / few_bytes:.1f} times the memory ({memory:.0f} MiB)"
    )


def main() -> None:
    usage = "%(prog)s [CLANG_FLAGS...] [SOURCES...]; with none, it measures growth"
    _, words = argparse.ArgumentParser(usage=usage, description=__doc__).parse_known_args()
    if sources := [word for word in words if word.endswith((".c", ".cpp"))]:
        with tempfile.TemporaryDirectory() as folder:
            # No worker of an earlier build is found there.
            os.environ |= {"XDG_RUNTIME_DIR": folder, "FMA_CC_WORKER": "60"}
            compare_builds(sources, [word for word in words if word not in sources], folder)
    else:
        show_growth()


if __name__ == "__main__":
    main()
