"""The options that several commands share."""

import argparse
from typing import NoReturn

from fma_tools.cli.descriptions import DescribeAction
from fma_tools.text.printable import printable


def escape_usage_errors(parser: argparse.ArgumentParser) -> None:
    """Make the parser escape control characters in its errors.

    argparse quotes surplus arguments raw, and a glob can put any file name among them.
    """
    fail = parser.error

    def error(message: str) -> NoReturn:
        fail(printable(message))

    parser.error = error  # type: ignore[method-assign]


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number, 1 or more, not {text!r}")
    return int(text)


def add_keep_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--keep",
        action="append",
        default=[],
        metavar="FILE",
        help="a list of path:line or path:line:column, whose sites stay unfused; may be repeated",
    )


def add_pipeline_arguments(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "-p",
        "--passes",
        action="append",
        default=[],
        metavar="PIPELINE",
        help="passes to run, such as 'fuse-rsqrt,fuse-fma{uses=any}'; may be repeated",
    )
    parser.add_argument(
        "--describe",
        action=DescribeAction,
        metavar="FILE",
        help="a TOML file that says which upstream op each op of your dialect computes, "
        'as in [npu] mul = "arith.mulf"; may be repeated',
    )
    parser.add_argument(
        "--via",
        metavar="TOOL",
        help="the tool that reads bytecode and custom syntax beyond xDSL, such as triton-opt "
        "(default: $XDSL_MLIR_OPT, else mlir-opt)",
    )
