"""Time `fma-opt` and `fuse-fma` beside xDSL and MLIR, and see how they grow with the input."""

import argparse
import gc
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean, median

from xdsl.parser import Parser

from fma_passes import FuseFmaPass
from fma_tools.ir.mlir.reader import Reader, full_context
from fma_tools.text.source import Source

BIN = Path(sys.executable).parent
REPEATS = 3


def _function(body: Iterator[str], result: str, name: str = "f") -> str:
    lines = "".join(f"  {line} : f64\n" for line in body)
    return f"func.func @{name}(%x: f64, %v0: f64) -> f64 {{\n{lines}  return {result} : f64\n}}\n"


def horner(ops: int) -> str:
    """One value, %x, is used by every op."""
    steps = ops // 2
    pairs = (
        (f"%p{i} = arith.mulf %v{i}, %x", f"%v{i + 1} = arith.subf %x, %p{i}") for i in range(steps)
    )
    return _function((line for pair in pairs for line in pair), f"%v{steps}")


def shared_product(ops: int) -> str:
    """One product is used by every op."""
    adds = (f"%v{i + 1} = arith.addf %v{i}, %p" for i in range(ops))
    return _function(iter(["%p = arith.mulf %x, %x", *adds]), f"%v{ops}")


def tangle(ops: int) -> str:
    """Products that each compete with eight others."""
    rng, products = random.Random(0), ops // 6
    lines = [f"%v{i + 1} = math.sin %v{i}" for i in range(products)]
    lines += (f"%p{i} = arith.mulf %v{i}, %x" for i in range(products))
    pairs = (rng.sample(range(products), 2) for _ in range(4 * products))
    lines += (f"%s{i} = arith.addf %p{a}, %p{b}" for i, (a, b) in enumerate(pairs))
    return _function(iter(lines), "%x")


def edges(ops: int) -> str:
    """A chain of differences, each of which is under a root and is compared."""
    steps = (
        (
            f"%p{i} = arith.mulf %v{i}, %x",
            f"%v{i + 1} = arith.subf %v{i}, %p{i}",
            f"%r{i} = math.sqrt %v{i + 1}",
            f"%t{i} = arith.cmpf olt, %v{i + 1}, %r{i}",
        )
        for i in range(ops // 4)
    )
    return _function((line for step in steps for line in step), "%x")


def calls(ops: int) -> str:
    """Functions of 20 ops that call each other."""
    count = ops // 20
    call = "  %c = func.call @f{}(%x, %x) : (f64, f64) -> f64\n  return"
    template = horner(18)
    return "".join(
        template.replace("@f", f"@f{i}").replace("  return", call.format((i + 1) % count))
        for i in range(count)
    )


def pass_seconds(text: str) -> float:
    gc.disable()  # Only to get through the reading sooner.
    document = Reader(full_context(), verify=False).parse(Source("input", text))
    gc.enable()
    return _timed(lambda: FuseFmaPass().apply(document.ctx, document.module))


def pass_growth(shape: Callable[[int], str]) -> tuple[float, float]:
    """Ten small runs take as long as one large one, so both see as much of the machine's noise."""
    small, large = shape(10_000), shape(100_000)
    pairs = [
        (mean(pass_seconds(small) for _ in range(10)), pass_seconds(large)) for _ in range(REPEATS)
    ]
    return min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)


def share_of_parser(text: str) -> float:
    """The two are timed in turn, since the machine's speed drifts."""
    return median(
        pass_seconds(text) / _timed(Parser(full_context(), text).parse_module) for _ in range(15)
    )


def _timed(work: Callable[[], object]) -> float:
    gc.collect()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process(text: str, *command: str) -> tuple[float, float]:
    """Seconds, and peak memory in MiB."""
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        file.write(text)
        file.flush()
        runs = []
        for _ in range(REPEATS):
            start = time.perf_counter()
            child = subprocess.Popen([*command, file.name], stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            if status != 0:
                sys.exit(f"error: {command[0]} failed")
            runs.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="corpora of *.mlir")
    corpora = {
        folder.name: "".join(p.read_text(encoding="utf-8") for p in sorted(folder.glob("*.mlir")))
        for folder in parser.parse_args().folders
    }
    command = (str(BIN / "fma-opt"), "-p", "fuse-fma")
    joined = "".join(corpora.values())
    whole, _ = process(joined, *command)
    print(f"fma-opt -p fuse-fma on the corpora joined: {whole:.2f} s")
    for peer in (str(BIN / "xdsl-opt"), "mlir-opt-22"):
        print(f"  {whole / process(joined, peer)[0]:.2f} times {Path(peer).name} with no pass")
    # Processes first: a child's peak memory counts what this one holds when it starts.
    shapes = (horner, shared_product, tangle, edges, calls)
    print("from 10,000 to 100,000 ops, the whole process takes")
    for shape in shapes:
        (small, little), (large, much) = (process(shape(n), *command) for n in (10_000, 100_000))
        growth = f"{large / small:.1f} times as long ({large:.1f} s)"
        print(
            f"  {shape.__name__}: {growth}, {much / little:.1f} times the memory ({much:.0f} MiB)"
        )
    for name, text in corpora.items():
        print(f"on {name}, the pass takes {share_of_parser(text):.1%} of xDSL's parser")
    print("from 10,000 to 100,000 ops, the pass takes")
    for shape in shapes:
        small, large = pass_growth(shape)
        print(f"  {shape.__name__}: {large / small:.1f} times as long ({large:.1f} s)")


if __name__ == "__main__":
    main()
