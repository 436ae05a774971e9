"""Time whole programs built with fma-cc, beside the settings of Clang or Flang, and beside GCC.

A program is one source file, or a folder of them. It prints numbers, which must agree between the
builds. A figure says how many times as fast fma-cc's build is.
"""

import argparse
import re
import resource
import shlex
import tempfile
from pathlib import Path

from comparison import build, check, measure, own_programs, print_table, sources_of
from toolchain import run

# Programs in single precision must pass too.
TOLERANCE = 1e-5


def checksums(binary: Path) -> list[float]:
    numbers = re.findall(r"-?(?:\d+\.?\d*(?:e[-+]?\d+)?|\bnan\b|\binf)", run(str(binary)), re.I)
    return [float(number) for number in numbers]


def seconds(binary: Path) -> float:
    """Processor time, which leaves out the waits for a core on a busy machine."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(str(binary))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime - before.ru_utime) + (after.ru_stime - before.ru_stime)


def times_of(program: Path, flags: list[str], rounds: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        builds = build(sources_of(program), flags, Path(folder))
        check(program.name, builds, checksums, TOLERANCE)
        return measure(builds, seconds, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, nargs="*", default=own_programs())
    parser.add_argument("--flags", type=shlex.split, default="-O2 -march=native")
    parser.add_argument("--rounds", type=int, default=21)
    args = parser.parse_args()
    rows = ((f"`{each.name}`", times_of(each, args.flags, args.rounds)) for each in args.programs)
    print_table(shlex.join(args.flags), rows)


if __name__ == "__main__":
    main()
