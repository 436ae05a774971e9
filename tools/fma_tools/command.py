"""What every command does around its own work."""

import argparse
import os
import sys
from collections.abc import Callable

from fma_tools.text.source import InputError

_BROKEN_PIPE, _INTERRUPTED = 141, 130


def run_command(work: Callable[[], int], *, bad_input_status: int) -> int:
    try:
        status = work()
        sys.stdout.flush()
    except InputError as error:
        print(error, file=sys.stderr)
        return bad_input_status
    except MemoryError:
        print(f"{os.path.basename(sys.argv[0])}: error: out of memory", file=sys.stderr)
        return bad_input_status
    except OSError as error:
        # Python flushes stdout again at exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _BROKEN_PIPE
        print(f"{os.path.basename(sys.argv[0])}: error: {error}", file=sys.stderr)
        return bad_input_status
    except KeyboardInterrupt:
        return _INTERRUPTED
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
