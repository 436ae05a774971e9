"""`fma-check`: what a rewrite did to the numbers."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from zlib import crc32

import numpy as np
from tqdm import tqdm
from xdsl.passes import ModulePass

from fma_dialect.permission import NONE, flag_set
from fma_passes.base import FloatPass
from fma_passes.options import assumed_flags
from fma_tools import check_report
from fma_tools.check_options import parse_arguments
from fma_tools.check_report import Record
from fma_tools.command import run_command
from fma_tools.keep_list import read_keep_lists
from fma_tools.keeping import apply_keep_list
from fma_tools.mlir.reader import Reader, full_context
from fma_tools.numerics import inputs
from fma_tools.numerics.compare import Comparison, cares_for_signed_zeros, compare, examples
from fma_tools.numerics.inputs import Samples
from fma_tools.numerics.kernels import Kernel, paired_kernels
from fma_tools.pipeline import parse_passes, run_passes
from fma_tools.reading import parse, read_twice
from fma_tools.text.files import STDIO, check_output, encode, load, write_bytes
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError, Position

HARM, BAD_INPUT = 1, 2
_BATCH = 4096


def _assumes_nsz(passes: Sequence[ModulePass]) -> bool:
    assumed = (assumed_flags(each.assume) for each in passes if isinstance(each, FloatPass))
    return any((flags or NONE) & flag_set("nsz") for flags in assumed)


def _points(kernel: Kernel, args: argparse.Namespace) -> list[list[float]]:
    """The points of `--at` that give each of this kernel's inputs."""
    names = list(kernel.inputs.values())
    points = []
    for point in args.at:
        by_name = dict(point)
        if None in by_name and len(point) == len(names):
            points.append([value for _, value in point])
        elif None not in by_name and names and by_name.keys() >= set(names):
            points.append([by_name[name] for name in names])
    return points


def _batches(kernel: Kernel, args: argparse.Namespace) -> Iterator[Samples]:
    if args.at:
        yield inputs.exactly(kernel, _points(kernel, args))
        return
    for start in range(0, args.samples, _BATCH):
        # By name, so that a kernel's inputs do not depend on what else is in the file.
        seed = (args.seed, start, crc32(encode(kernel.function)))
        yield inputs.drawn(kernel, min(_BATCH, args.samples - start), seed, dict(args.range))


def _selected(kernels: list[Kernel], args: argparse.Namespace, place: Position) -> list[Kernel]:
    def refuse(message: str, choices: Iterator[str]) -> InputError:
        listed = "; ".join(list(dict.fromkeys(choices))[:20])
        return InputError.at(place, printable(f"{message}: {listed}"))

    wanted = {"@" + name.removeprefix("@") for name in args.function or ()}
    if missing := wanted - {kernel.function for kernel in kernels}:
        raise refuse(f"no kernel is in {min(missing)}; they are in", (k.function for k in kernels))
    kernels = [kernel for kernel in kernels if not wanted or kernel.function in wanted]
    names = {name for kernel in kernels for name in kernel.inputs.values()}
    names |= {name.partition("[")[0] for name in names}
    listing = (f"{k.function}({', '.join(k.inputs.values())})" for k in kernels if k.outputs)
    for name, _ in [*args.range, *(given for point in args.at or () for given in point)]:
        if name is not None and name not in names:
            raise refuse(f"no input is called '{name}'; the kernels' inputs are", listing)
    if args.at:
        fitting = [kernel for kernel in kernels if kernel.outputs and _points(kernel, args)]
        if not fitting:
            raise refuse("--at fits no kernel; their inputs are", listing)
        for kernel in kernels:
            if kernel.changed and not _points(kernel, args):
                kernel.problem = "--at does not give its inputs; choose kernels with --function"
    return kernels


def _failures(record: Record, args: argparse.Namespace) -> list[str]:
    seen = set(record["findings"])
    seen |= {"change"} if record["changed"] else set()
    seen |= {"less-accurate"} if check_report.accuracy_gain(record) < 0 else set()
    failures = [name for name in dict.fromkeys(args.fail_on) if name in seen]
    after = record["ulps"]["after"]
    # With no finite result there is no error to measure, and that is no pass.
    if (
        args.max_ulp is not None
        and record["results"]
        and (not after or after["worst"] > args.max_ulp)
    ):
        failures.append("max-ulp")
    return failures


def _work() -> int:
    args = parse_arguments()
    if args.plot:
        check_output(args.plot, inputs=args.files, outputs=[STDIO])
    if args.plot and find_spec("matplotlib") is None:
        advice = "--plot needs matplotlib; install the extra with: pip install '.[plot]'"
        raise InputError.at(Position(args.plot), advice)
    passes = parse_passes(args.passes)
    reader = Reader(full_context(), via=args.via, find_positions=True)
    before, after = (
        read_twice(reader, args.files[0])
        if args.passes
        else (parse(reader, load(f), whole=True) for f in args.files)
    )
    apply_keep_list(after, read_keep_lists(args.keep))
    after = run_passes(passes, after)
    sys.stderr.write(after.take_warnings())
    kernels = list(paired_kernels(before.module, after.module, before.value_names))
    kernels = _selected(kernels, args, Position(before.source.name))
    any_zero = args.no_signed_zeros or _assumes_nsz(passes)
    comparisons, records = [], []
    for kernel in tqdm(kernels, unit="kernel", leave=False, disable=None):
        comparison, values = Comparison(kernel), []
        if args.at and kernel.outputs and not kernel.problem and _points(kernel, args):
            values = examples(kernel, next(_batches(kernel, args)))
        if kernel.changed and not kernel.problem:
            signed_zeros = not any_zero and cares_for_signed_zeros(kernel)
            comparison = compare(kernel, _batches(kernel, args), signed_zeros=signed_zeros)
        record = check_report.kernel_record(comparison, values, before, after)
        records.append(record | {"failed": _failures(record, args)})
        comparisons += [comparison] if args.plot else []
    settings = {
        "files": args.files,
        "passes": args.passes,
        "samples": args.samples,
        "seed": args.seed,
    }
    report = check_report.report(records, settings)
    print(json.dumps(report, indent=2) if args.json else check_report.text(report))
    if args.plot:
        from fma_tools.numerics.plot import error_plot

        title = printable(f"{before.source.name}: {','.join(args.passes) or after.source.name}")
        write_bytes(args.plot, error_plot(comparisons, title, args.plot[-3:].lower()))
    if any(record["status"] == "harm" or record["failed"] for record in records):
        return HARM
    return BAD_INPUT if report["summary"]["not_checked"] else 0


def main() -> int:
    with np.errstate(all="ignore"):
        return run_command(_work, bad_input_status=BAD_INPUT)
