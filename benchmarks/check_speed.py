"""Time `fma-check` on a project, beside Clang compiling the same files.

With no sources, the project is the C and C++ files of programs/.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from comparison import own_programs, sources_of
from toolchain import run

SUFFIXES = (".c", ".cc", ".cpp")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, usage="%(prog)s [FLAGS] [SOURCES...]")
    _, words = parser.parse_known_args()
    sources = [word for word in words if word.endswith(SUFFIXES)]
    flags = [word for word in words if word not in sources]
    if not sources:
        own = (source for program in own_programs() for source in sources_of(program))
        sources = [str(source) for source in own if source.suffix in SUFFIXES]
    commands = {source: ["clang-22", "-O2", *flags, "-c", source] for source in sources}
    entries = [{"directory": os.getcwd(), "file": s, "arguments": c} for s, c in commands.items()]
    with tempfile.TemporaryDirectory() as folder:
        (database := Path(folder, "compile_commands.json")).write_text(json.dumps(entries))
        times = [time.perf_counter()]
        check = [Path(sys.executable).with_name("fma-check"), database]
        with subprocess.Popen(check, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout or ():
                times.append(time.perf_counter())
                if line.startswith(("kernels:", "more accurate:")):
                    print(line, end="")
            memory = os.wait4(process.pid, 0)[2].ru_maxrss
    start = time.perf_counter()
    for command in commands.values():
        run(*command, "-o", os.devnull)
    total, clang = times[-1] - times[0], time.perf_counter() - start
    first, *waits = (b - a for a, b in pairwise(times))
    print("\n| Files | Time | First row | Longest wait for the next | Memory |")
    print("|---|---|---|---|---|")
    print(
        f"| {len(sources)} | {total:.0f} s, which is {total / clang:.0f} times `clang -O2` "
        f"| After {first:.1f} s | {max(waits):.1f} s | {memory >> 10} MiB |"
    )


if __name__ == "__main__":
    main()
