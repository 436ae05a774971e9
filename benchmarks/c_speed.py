"""Time the loops of kernels/loops.c built with fma-cc, beside Clang's three settings and GCC.

Each build is a shared library. One process runs them in turn, on the same memory. A figure says how
many times as fast fma-cc's build is.
"""

import argparse
import ctypes
import mmap
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from comparison import build, check, measure, print_table

LOOPS = Path(__file__).parent / "kernels/loops.c"
MIN_ROUNDS = 9
TOLERANCE = 1e-9
# It is mapped, so that the arrays start at the same place in a page in every run.
MEMORY = (ctypes.c_double * 4096).from_buffer(mmap.mmap(-1, 4096 * 8))


@cache
def timer_in(library: Path) -> Callable[[object], float]:
    timer = ctypes.CDLL(str(library)).time_kernel
    timer.restype = ctypes.c_double
    return timer


def seconds(library: Path) -> float:
    return timer_in(library)(MEMORY)


def results(library: Path) -> list[float]:
    seconds(library)
    return list(MEMORY)


def times_of(loop: str, flags: list[str], our_flags: list[str], span: float) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        flags = [*flags, f"-DKERNEL={loop}", "-shared", "-fPIC"]
        builds = build([LOOPS], flags, Path(folder), our_flags)
        check(loop, builds, results, TOLERANCE)
        return measure(builds, seconds, MIN_ROUNDS, span)


def main() -> None:
    loops = re.findall(r"^LOOP\((\w+)", LOOPS.read_text(encoding="utf-8"), re.MULTILINE)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-O", dest="levels", action="append", help="default: -O2 and -O3")
    parser.add_argument("--only", action="append", choices=loops, metavar="LOOP")
    parser.add_argument("--seconds", type=float, default=1, help="for timing each loop")
    parser.add_argument("--march", default="native", help="another CPU whose code this one runs")
    parser.add_argument(
        "--fast",
        action="store_const",
        const=["-ffp-contract=fast"],
        default=[],
        help="let fma-cc fuse across expressions too",
    )
    args = parser.parse_args()
    for level in args.levels or "23":
        flags = [f"-O{level}", f"-march={args.march}"]
        rows = (
            (f"`{loop}`", times_of(loop, flags, args.fast, args.seconds))
            for loop in args.only or loops
        )
        print_table(" ".join(flags), rows)


if __name__ == "__main__":
    main()
