"""Going through the files, and giving the report and the exit status."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from importlib.util import find_spec
from tempfile import TemporaryDirectory

from tqdm import tqdm

from fma_tools.check.baseline import Baseline
from fma_tools.check.files import check_unit
from fma_tools.check.functions import FileResult
from fma_tools.check.names import demangled, is_called
from fma_tools.check.numerics.kernel import family_of
from fma_tools.check.options import parse_arguments
from fma_tools.check.project.database import is_database, read_database
from fma_tools.check.project.selection import Selection
from fma_tools.check.project.units import Unit, compiled_units
from fma_tools.check.records import FORMAT, Record, faults, summary
from fma_tools.check.risks import riskiest_lines
from fma_tools.check.sarif import as_sarif
from fma_tools.check.text import Rows, ending, title
from fma_tools.cli.command import run_command
from fma_tools.cli.corpus import each_result, ir_files
from fma_tools.cli.entry import INTERRUPTED
from fma_tools.keep.format import add_to_list, existing_list, read_keep_lists
from fma_tools.pipeline.passes import parse_passes
from fma_tools.text.files import STDIO, check_output, write_bytes
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError, Position

HARM, BAD_INPUT = 1, 2
_MAX_CHOICES_LISTED = 20


class _Printer:
    """Prints each row as it comes, once the inputs that the user named have been seen."""

    def __init__(self, args: argparse.Namespace, units: Sequence[Unit]) -> None:
        self.table = Rows(with_file=len(units) > 1 or any(unit.source for unit in units))
        self._is_quiet, self._waits = args.json, bool(args.at)
        self._unseen = {family_of(name) for name, _ in args.range if name}
        self._held: list[Record] = []
        self.told: list[Record] = []

    def tell(self, kernel: Record) -> None:
        self.told.append(kernel)
        self._held.append(kernel)
        self._unseen -= {family_of(name) for name in kernel["inputs"]}
        if not self._unseen and not self._waits:
            self.flush()

    def flush(self) -> None:
        held, self._held = self._held, []
        if not self._is_quiet and (lines := [n for each in held for n in self.table.lines(each)]):
            tqdm.write("\n".join(lines))
            sys.stdout.flush()

    def finish(self, report: Record) -> None:
        self.flush()
        gap = "\n" * self.table.has_rows
        print(json.dumps(report, indent=2) if self._is_quiet else gap + ending(report))


def _units(args: argparse.Namespace, folder: str) -> Iterator[Unit]:
    """Yields each IR file to check. A project's sources are first compiled into `folder`."""
    if args.compares:
        yield Unit(args.files[0])
        return
    # A bad pipeline or keep list is reported here once, and not again for each file.
    parse_passes(args.passes)
    read_keep_lists(args.keep)
    commands = []
    for path in filter(is_database, args.files):
        known, others = read_database(path)
        commands += known
        if others:
            message = f"files in other languages are left out: {len(others)}, such as {others[0]}"
            print(printable(f"{path}: warning: {message}"), file=sys.stderr)
    selection = Selection(commands, [path for path in args.files if not is_database(path)])
    yield from map(Unit, ir_files(selection.ir_paths))
    yield from compiled_units(selection, folder, args.jobs)


def _results(
    args: argparse.Namespace, units: Sequence[Unit], printer: _Printer, baseline: Baseline | None
) -> Iterator[tuple[Unit, FileResult]]:
    def tell(kernel: Record) -> None:
        if baseline:
            kernel["known"] = baseline.known_faults(kernel)
        printer.tell(kernel)

    is_serial = min(args.jobs, len(units)) == 1 or Unit(STDIO) in units
    check = partial(check_unit, args=args, tell=tell if is_serial else None)
    for unit, parts in zip(
        units, each_result(check, units, 1 if is_serial else args.jobs), strict=True
    ):
        for result in parts:
            for position in () if is_serial else result.order:
                tell(result.records[position])
            error = f"{result.error}\n" if result.error else ""
            tqdm.write(result.warnings + error, sys.stderr, "")
            yield unit, result


def _check_names(args: argparse.Namespace, results: Sequence[FileResult]) -> None:
    """Refuses a function or input name that matches nothing, so that a typo fails the run."""

    def refuse(message: str, choices: Iterable[str]) -> InputError:
        listed = "; ".join(list(dict.fromkeys(choices))[:_MAX_CHOICES_LISTED])
        return InputError.at(Position(args.files[0]), printable(f"{message}: {listed}"))

    functions = [name for result in results for name in result.functions if name[0] == "@"]
    for wanted in args.function or ():
        if not any(is_called(name, wanted) for name in functions):
            missing = "@" + wanted.removeprefix("@")
            raise refuse(f"there is no function {missing}; there are", map(demangled, functions))
    kernels = [record for result in results for record in result.records]
    known = {family_of(name) for kernel in kernels for name in kernel["inputs"]}
    listing = [f"{k['name']}({', '.join(k['inputs'][:_MAX_CHOICES_LISTED])})" for k in kernels]
    for name, _ in [*args.range, *(given for point in args.at or () for given in point)]:
        if name is not None and family_of(name) not in known:
            raise refuse(f"no input is called '{name}'; the inputs are", listing)
    if args.at and not any(result.takes_points for result in results):
        raise refuse("--at fits no function; their inputs are", listing)


def _plot(args: argparse.Namespace, results: Sequence[FileResult]) -> None:
    from fma_tools.check.plot import error_plot

    errors = {
        title(record, with_file=len(results) > 1): each
        for result in results
        for record, each in zip(result.records, result.errors, strict=True)
    }
    heading = printable(
        f"{args.files[0]}: {args.files[1] if args.compares else ','.join(args.passes) or 'fused'}"
    )
    write_bytes(args.plot, error_plot(errors, heading, args.plot[-3:].lower()))


def report_of(args: argparse.Namespace, results: Sequence[FileResult]) -> Record:
    kernels = [record for result in results for record in result.records]
    has_unknown_ops = any(kernel["unevaluated"] for kernel in kernels)
    return {
        "format": FORMAT,
        **{name: getattr(args, name) for name in ("files", "passes", "samples", "seed")},
        "summary": summary(kernels),
        "kernels": kernels,
        "riskiest": riskiest_lines(kernels),
        "unreadable": [],
        "nothing_evaluated": has_unknown_ops and not any(each.evaluated_ops for each in results),
    }


def status_of(report: Record) -> int:
    new = {f for k in report["kernels"] for f in faults(k) if f not in k.get("known", ())}
    if new - {"not-checked"}:
        return HARM
    return BAD_INPUT if new or report["unreadable"] or report["nothing_evaluated"] else 0


def _check_outputs(args: argparse.Namespace) -> None:
    outputs = [STDIO]
    for path in filter(None, (args.plot, args.sarif, args.write_keep)):
        lists = [] if path is args.write_keep else args.keep
        inputs = [*args.files, *lists, *filter(None, [args.baseline])]
        check_output(path, inputs=inputs, outputs=outputs)
        outputs.append(path)
    if args.write_keep:
        existing_list(args.write_keep)
    if args.plot and find_spec("matplotlib") is None:
        advice = "--plot needs matplotlib; install the extra with: pip install '.[plot]'"
        raise InputError.at(Position(args.plot), advice)


def _work() -> int:
    args = parse_arguments(sys.argv[1:])
    _check_outputs(args)
    baseline = Baseline(args.baseline) if args.baseline else None
    with (
        TemporaryDirectory(prefix="fma-check-", ignore_cleanup_errors=True)
        if any(map(is_database, args.files))
        else nullcontext("") as folder
    ):
        units = list(_units(args, folder))
        printer = _Printer(args, units)
        every: list[FileResult] = []
        unreadable: list[Record] = []
        try:
            for unit, result in _results(args, units, printer, baseline):
                every.append(result)
                if result.error:
                    unreadable.append({"file": unit.source or unit.path, "error": result.error})
        except KeyboardInterrupt:
            # No file is written, since it would pass for the result of a whole check.
            print("fma-check: interrupted; the report covers only a part", file=sys.stderr)
            report = report_of(args, [FileResult(printer.told)]) | {"nothing_evaluated": False}
            printer.finish(report | {"unreadable": unreadable, "interrupted": True})
            return INTERRUPTED
    if not (results := [result for result in every if not result.error]) and units:
        return BAD_INPUT
    _check_names(args, results)
    report = report_of(args, results) | {"unreadable": unreadable}
    printer.finish(report)
    if args.sarif:
        write_bytes(args.sarif, json.dumps(as_sarif(report), indent=2).encode() + b"\n")
    if args.write_keep:
        add_to_list(args.write_keep, dict.fromkeys(s for each in results for s in each.to_keep))
    if args.plot:
        _plot(args, results)
    return status_of(report)


def main() -> int:
    return run_command(_work, bad_input_status=BAD_INPUT)
