"""What every command does around its own work."""

import argparse
import gc
import os
import sys
from collections.abc import Callable

from fma_tools.text.source import InputError

# xDSL takes about a dozen frames for each level of nesting.
_RECURSION_LIMIT = 20_000
_BROKEN_PIPE, _INTERRUPTED = 141, 130


def prepare_interpreter() -> None:
    sys.setrecursionlimit(_RECURSION_LIMIT)
    # IR is many small objects that all stay alive, so frequent collections find nothing.
    gc.set_threshold(200_000, 20, 100)


def run_command(work: Callable[[], int], *, bad_input_status: int) -> int:
    prepare_interpreter()
    try:
        status = work()
        sys.stdout.flush()
    except InputError as error:
        print(error, file=sys.stderr)
        return bad_input_status
    except MemoryError:
        print(f"{os.path.basename(sys.argv[0])}: error: out of memory", file=sys.stderr)
        return bad_input_status
    except BrokenPipeError:
        # Python flushes stdout again at exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except KeyboardInterrupt:
        return _INTERRUPTED
    finally:
        gc.freeze()  # Spares a last collection of the whole IR at exit.
    return status


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number, 1 or more, not {text!r}")
    return int(text)


def add_pipeline_arguments(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "-p",
        "--passes",
        action="append",
        default=[],
        metavar="PIPELINE",
        help="passes to run, such as 'fuse-fma{uses=any},fuse-rsqrt'; may be repeated",
    )
    parser.add_argument(
        "--via",
        metavar="TOOL",
        help="the tool that reads bytecode and custom syntax beyond xDSL, such as triton-opt "
        "(default: $XDSL_MLIR_OPT, else mlir-opt)",
    )
