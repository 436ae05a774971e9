"""What `c_speed.py` and `program_speed.py` share: the builds, the timing and the table."""

import os
import random
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean, quantiles
from typing import TypeAlias

import numpy as np

from toolchain import host_cpu, run

Builds: TypeAlias = Mapping[str, Path]
"""The file of each variant. Variants with identical machine code share one."""

_C, _CXX, _FORTRAN = ("clang-22", "gcc"), ("clang++-22", "g++"), ("flang-22", "gfortran")
COMPILERS = {".c": _C, ".cc": _CXX, ".cpp": _CXX, ".f90": _FORTRAN}
"""LLVM's and GCC's, by the suffix of the source."""
_FMA_CC = str(Path(sys.executable).parent / "fma-cc")
_COLUMNS = {"better": "On or off", "on": "`on`", "fast": "`fast`", "off": "`off`", "gcc": "GCC"}


def sources_of(program: Path) -> list[Path]:
    """A program is one source file, or a folder of them."""
    files = sorted(program.iterdir()) if program.is_dir() else [program]
    if sources := [file for file in files if file.suffix in COMPILERS]:
        return sources
    sys.exit(f"error: {program} has no source that ends in {', '.join(COMPILERS)}")


def own_programs() -> list[Path]:
    return sorted((Path(__file__).parent / "programs").iterdir())


def build(
    sources: Sequence[Path], flags: Sequence[str], folder: Path, our_flags: Sequence[str] = ()
) -> Builds:
    llvm, gcc = compilers = COMPILERS[sources[0].suffix]
    settings = ("fast", "off") if compilers == _FORTRAN else ("on", "fast", "off")
    commands = {
        "ours": (_FMA_CC, llvm, *our_flags),
        **{setting: (llvm, f"-ffp-contract={setting}") for setting in settings},
        "gcc": (gcc,),
    }

    def built(variant: str) -> bytes:
        run(*commands[variant], *map(str, sources), *flags, "-lm", "-o", str(folder / variant))
        return (folder / variant).read_bytes()

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        codes = dict(zip(commands, pool.map(built, commands), strict=True))
    files = {code: folder / variant for variant, code in codes.items()}
    return {variant: files[code] for variant, code in codes.items()}


def check(
    name: str, builds: Builds, results: Callable[[Path], Sequence[float]], tolerance: float
) -> None:
    """Stop unless every build computes what the unfused one does, within a relative tolerance."""
    found = {file: results(file) for file in set(builds.values())}
    if not (expected := found[builds["off"]]):
        sys.exit(f"error: {name} prints no number to check")
    for variant, file in builds.items():
        if len(found[file]) != len(expected) or not np.allclose(found[file], expected, tolerance):
            sys.exit(f"error: {name} computes a different result in the build '{variant}'")


def measure(
    builds: Builds, timed: Callable[[Path], float], rounds: int, seconds: float = 0
) -> dict[str, float]:
    """Each variant's lower quartile, since a busy machine only ever adds time."""
    samples: dict[Path, list[float]] = {file: [] for file in builds.values()}
    end = time.monotonic() + seconds
    while time.monotonic() < end or len(samples[builds["ours"]]) < max(rounds, 2):
        # The order is random, so that no build always runs after another.
        for file in random.sample(list(samples), len(samples)):
            samples[file].append(timed(file))
    return {
        variant: quantiles(samples[file], method="inclusive")[0] for variant, file in builds.items()
    }


def print_table(title: str, rows: Iterable[tuple[str, Mapping[str, float]]]) -> None:
    """Print Markdown that says how many times as fast `fma-cc`'s build is, as the times come."""

    def print_row(name: str, cells: Iterable[str]) -> None:
        print("|", " | ".join([name, *cells]), "|", flush=True)

    print_row(f"{host_cpu()}, `{title}`", _COLUMNS.values())
    print("|---" * (1 + len(_COLUMNS)) + "|")
    columns: dict[str, list[float]] = {column: [] for column in _COLUMNS}
    for name, times in rows:
        ratios = {variant: seconds / times["ours"] for variant, seconds in times.items()}
        # Flang has no `on`, so its default stands in.
        ratios["better"] = min(ratios.get("on", ratios["fast"]), ratios["off"])
        print_row(name, (f"{ratios[column]:.2f}" if column in ratios else "" for column in columns))
        for column in columns.keys() & ratios.keys():
            columns[column].append(ratios[column])
    for name, summary in (("Geometric mean", geometric_mean), ("Lowest", min)):
        print_row(name, (f"{summary(each):.2f}" if each else "" for each in columns.values()))
    print()
