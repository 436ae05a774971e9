"""The command line of `fma-check`."""

import argparse
import math
import os
import re
from collections.abc import Iterator, Sequence

from fma_tools.check.project.database import is_database
from fma_tools.check.verdicts import BUDGET, ITERATIONS, SAMPLES
from fma_tools.cli.options import (
    add_keep_argument,
    add_pipeline_arguments,
    escape_usage_errors,
    positive_integer,
)

FAILURES = ("new-nan", "new-inf", "jump", "sign-flip", "lost-zero", "less-accurate", "change")
MAX_SAMPLES, MAX_ITERATIONS = 10_000_000, 1024
_NUMBERS_FOLLOW = ("--range", "--at")
_STARTS_WITH_NUMBER = re.compile(r"[-+]?(\d|\.\d|inf\b|nan\b)(?!.*\.(mlir|ll|ttir|fir)$)")
_COMMA_OUTSIDE_LANE = re.compile(r",(?![\d,]*\])")


def _number(text: str) -> float:
    try:
        return float.fromhex(text) if "0x" in text.lower() else float(text)
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number") from None


def _named(text: str) -> tuple[str | None, str]:
    name, _, value = text.rpartition("=")
    return name.strip().removeprefix("%") or None, value


def _range(text: str) -> tuple[str | None, tuple[float, float]]:
    name, value = _named(text)
    bounds = [_number(part) for part in re.split("[,:]", value)]
    if len(bounds) != 2 or not all(map(math.isfinite, bounds)) or bounds[0] > bounds[1]:
        raise argparse.ArgumentTypeError(f"expected finite LOW,HIGH with LOW <= HIGH, not {text!r}")
    return name, (bounds[0], bounds[1])


def _point(text: str) -> list[tuple[str | None, float]]:
    point = [(name, _number(value)) for name, value in map(_named, _COMMA_OUTSIDE_LANE.split(text))]
    if len({name is None for name, _ in point}) > 1:
        raise argparse.ArgumentTypeError(f"name all of the inputs in {text!r}, or none")
    return point


def _failures(text: str) -> list[str]:
    if not set(text.split(",")) <= set(FAILURES):
        raise argparse.ArgumentTypeError(f"expected some of {','.join(FAILURES)}, not {text!r}")
    return text.split(",")


def _joined(arguments: Sequence[str]) -> Iterator[str]:
    """Rewrites `--range -1 1` as `--range=-1,1`, since argparse takes `-1e3` for an option."""
    pending = list(arguments)
    while pending:
        argument, numbers = pending.pop(0), []
        while argument in _NUMBERS_FOLLOW and pending and _STARTS_WITH_NUMBER.match(pending[0]):
            numbers.append(pending.pop(0))
        yield f"{argument}={','.join(numbers)}" if numbers else argument


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="fma-check",
        usage="%(prog)s PATH... [-p PIPELINE] [options]\n       %(prog)s BEFORE AFTER [options]",
        description="Measure what a rewrite does to the numbers. "
        "Without -p, try all that a compiler may fuse.",
        epilog="Exit status: 0 for no harm; 1 for harm, or a limit exceeded; "
        "2 for bad input, or a change that could not be checked.",
    )
    escape_usage_errors(parser)
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        metavar="PATH",
        help="files or folders; a compile_commands.json, and any sources to narrow it to; "
        "or two files to compare",
    )
    add_pipeline_arguments(parser)
    add_keep_argument(parser)
    add(
        "--split-input-file",
        action="store_true",
        help="check each part between '// -----' lines by itself",
    )
    add("--function", action="append", metavar="NAME", help="only this function; may be repeated")
    add(
        "--samples",
        type=positive_integer,
        default=SAMPLES,
        help="for each function (default: %(default)s)",
    )
    add(
        "--iterations",
        type=positive_integer,
        default=ITERATIONS,
        metavar="N",
        help="where a long loop is cut short (default: %(default)s)",
    )
    add(
        "--budget",
        type=positive_integer,
        default=BUDGET,
        metavar="N",
        help="millions of steps for each function, at about a second each (default: %(default)s)",
    )
    add("--seed", type=int, default=0, help="(default: 0)")
    add(
        "--range",
        type=_range,
        action="append",
        default=[],
        metavar="[NAME=]LOW,HIGH",
        help="keep all float inputs, or the named input, in this range; may be repeated",
    )
    add(
        "--at",
        type=_point,
        action="append",
        metavar="VALUES",
        help="exactly these inputs, as 0.1,0.7 or a=0.1,b=0.7; may be repeated",
    )
    add("--max-ulp", type=_number, metavar="N", help="fail if a changed function's error exceeds N")
    add(
        "--fail-on",
        type=_failures,
        action="extend",
        default=[],
        metavar="LIST",
        help="also fail on any of: " + ", ".join(FAILURES),
    )
    add("--no-signed-zeros", action="store_true", help="let an exact zero change sign, as nsz does")
    add("--baseline", metavar="REPORT", help="fail only on what this JSON report does not have")
    add("-j", "--jobs", type=positive_integer, default=1, help="files at a time")
    add("--json", action="store_true", help="print the report as JSON")
    add("--sarif", metavar="FILE", help="also write the findings as SARIF, for annotations in CI")
    add("--write-keep", metavar="FILE", help="add the sites that are blamed to this keep list")
    add("--plot", metavar="FILE", help="draw the errors, as .png, .svg or .pdf; needs matplotlib")
    args = parser.parse_intermixed_args(list(_joined(argv)))
    are_files = not any(os.path.isdir(path) or is_database(path) for path in args.files)
    args.compares = not args.passes and len(args.files) == 2 and are_files
    if (args.keep or args.write_keep) and args.compares:
        parser.error(f"--{'keep' if args.keep else 'write-keep'} needs -p, or one file")
    if args.samples > MAX_SAMPLES or args.seed < 0:
        parser.error(f"--samples is at most {MAX_SAMPLES}, and --seed is not negative")
    if args.iterations > MAX_ITERATIONS:
        parser.error(f"--iterations is at most {MAX_ITERATIONS}")
    if args.max_ulp is not None and not args.max_ulp >= 0:
        parser.error("--max-ulp must be 0 or more")
    if args.plot and not args.plot.lower().endswith((".png", ".svg", ".pdf")):
        parser.error("the name for --plot must end in .png, .svg or .pdf")
    return args
