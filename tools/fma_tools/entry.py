"""The commands' entry points. They tune the interpreter first, which speeds up imports too."""

import gc
import sys
from importlib import import_module

# xDSL takes about a dozen frames for each level of nesting.
_RECURSION_LIMIT = 20_000


def prepare_interpreter() -> None:
    sys.setrecursionlimit(_RECURSION_LIMIT)
    # IR is many small objects that all stay alive, so frequent collections find nothing.
    gc.set_threshold(1_000_000, 10, 10)


def _run(command: str) -> int:
    prepare_interpreter()
    status: int = import_module(f"fma_tools.{command}").main()
    gc.freeze()  # Spares a last collection of the whole IR at exit.
    return status


def opt() -> int:
    return _run("opt")


def check() -> int:
    return _run("check")


def report() -> int:
    return _run("report")
