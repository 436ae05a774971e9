"""Time a build with fma-cc beside the compiler alone, and see how fma-opt grows with LLVM IR."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BIN = Path(sys.executable).parent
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


def cost(*command: str | Path) -> tuple[float, float]:
    """Seconds, and MiB at the peak."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        sys.exit(f"error: {command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def compare_builds(arguments: list[str]) -> None:
    alone = ["clang++-22", *arguments, "-c", "-o", os.devnull]
    rounds = [(cost(*alone)[0], cost(BIN / "fma-cc", *alone)[0]) for _ in range(3)]
    theirs, ours = map(min, zip(*rounds, strict=True))
    print(f"clang++ takes {theirs:.1f} s, and fma-cc {ours / theirs:.2f} times that")


def show_growth() -> None:
    costs = []
    for lines in (100_000, 1_000_000):
        with tempfile.NamedTemporaryFile("w", suffix=".ll") as file:
            functions = map(FUNCTION.format, range(lines // FUNCTION.count("\n")))
            print(*functions, ENDING, sep="", file=file, flush=True)
            costs.append(cost(BIN / "fma-opt", file.name, "-p", "fuse-fma", "-o", os.devnull))
    (few_seconds, few_bytes), (seconds, memory) = costs
    print(
        f"from 100,000 to 1,000,000 lines: {seconds / few_seconds:.1f} times as long "
        f"({seconds:.0f} s), {memory / few_bytes:.1f} times the memory ({memory:.0f} MiB)"
    )


def main() -> None:
    usage = "%(prog)s [CLANG_ARGUMENTS...]; with none, it measures growth"
    _, arguments = argparse.ArgumentParser(usage=usage, description=__doc__).parse_known_args()
    if arguments:
        compare_builds(arguments)
    else:
        show_growth()


if __name__ == "__main__":
    main()
