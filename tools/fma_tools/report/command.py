"""`fma-report`: what a pipeline does to each function of a corpus."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from tqdm import tqdm

from fma_tools.cli.command import run_command
from fma_tools.cli.corpus import each_result, ir_files, refuse_folder
from fma_tools.cli.options import add_pipeline_arguments, escape_usage_errors, positive_integer
from fma_tools.ir.mlir.reader import Reader, full_context
from fma_tools.ir.reading import read_twice
from fma_tools.pipeline.passes import parse_passes, run_passes
from fma_tools.report.metrics import LABELS, Metrics, free_negations, measure
from fma_tools.text.printable import printable, shortened
from fma_tools.text.source import InputError

FORMAT = 1
HURT, BAD_INPUT = 1, 2
_MOST_HURT = 10


class Row(NamedTuple):
    """One function's figures, before and after."""

    file: str
    function: str
    before: Metrics
    after: Metrics
    new_free_negations: int

    def pair(self, metric: str) -> tuple[int, int]:
        return getattr(self.before, metric), getattr(self.after, metric)

    def harm(self, metric: str) -> int:
        """Return by how much a metric got worse.

        More FMAs are better. Of everything else, fewer are better, unless they cost nothing.
        """
        before, after = self.pair(metric)
        if metric == "signs" and after > before:
            return max(after - before - self.new_free_negations, 0)
        return before - after if metric == "fmas" else after - before


def compare_file(
    path: str, baseline: Sequence[str], pipeline: Sequence[str], via: str | None = None
) -> list[Row] | str:
    """Return a row for each function of the file, or else the error's text."""
    reader = Reader(full_context(), via=via)
    try:
        refuse_folder(path)
        documents = read_twice(reader, path)
        tqdm.write(documents[0].take_warnings(), file=sys.stderr, end="")
        modules = [
            run_passes(parse_passes(passes), document).module
            for passes, document in zip((baseline, pipeline), documents, strict=True)
        ]
    except InputError as error:
        return str(error)
    before, after = map(measure, modules)
    freed, none = free_negations(modules[1]) - free_negations(modules[0]), Metrics()
    return [Row(path, f, before.get(f, none), after.get(f, none), freed[f]) for f in before | after]


def _totals(rows: Sequence[Row], metric: str) -> dict[str, int]:
    affected = [row for row in rows if len(set(row.pair(metric))) > 1]
    return {
        "before": sum(row.pair(metric)[0] for row in rows),
        "after": sum(row.pair(metric)[1] for row in rows),
        "affected_before": sum(row.pair(metric)[0] for row in affected),
        "affected_after": sum(row.pair(metric)[1] for row in affected),
        "helped": sum(row.harm(metric) < 0 for row in rows),
        "hurt": sum(row.harm(metric) > 0 for row in rows),
    }


def _change(before: int, after: int) -> str:
    if before == 0:
        return f"{before} -> {after}"
    return f"{before} -> {after} ({(after - before) / before:+.2%})"


def _text(rows: Sequence[Row], files: int, unreadable: Sequence[str]) -> Iterator[str]:
    for metric, label in LABELS.items():
        totals = _totals(rows, metric)
        yield f"{label}: {_change(totals['before'], totals['after'])}"
        affected = _change(totals["affected_before"], totals["affected_after"])
        yield f"  in affected functions: {affected}"
        yield f"  helped: {totals['helped']}  HURT: {totals['hurt']}"
    hurt = [(metric, row) for metric in LABELS for row in rows if row.harm(metric) > 0]
    hurt.sort(key=lambda each: (each[0] != "arithmetic", -each[1].harm(each[0])))
    if hurt:
        yield "\nhurt most:"
    for metric, row in hurt[:_MOST_HURT]:
        place = printable(f"{shortened(row.file)} {shortened(row.function)}")
        yield f"  {place}: {LABELS[metric]} {_change(*row.pair(metric))}"
    yield f"\nfunctions: {len(rows)}  files: {files}  could not be read: {len(unreadable)}"
    yield from (f"  {printable(path)}" for path in unreadable)


def _json(rows: Sequence[Row], errors: dict[str, str]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "totals": {metric: _totals(rows, metric) for metric in LABELS},
        "functions": [
            {"file": row.file, "function": row.function}
            | {"before": row.before._asdict(), "after": row.after._asdict()}
            for row in rows
        ],
        "unreadable": [{"file": path, "error": error} for path, error in errors.items()],
    }


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="fma-report",
        description="Compare each function of a corpus before and after a pipeline.",
        epilog="Exit status: 0; 1 for --fail-on-hurt; 2 if a file could not be read.",
    )
    escape_usage_errors(parser)
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files and folders")
    add_pipeline_arguments(parser)
    parser.add_argument(
        "--baseline",
        action="append",
        default=[],
        metavar="PIPELINE",
        help="compare with this pipeline's result (default: with the input)",
    )
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    parser.add_argument("-j", "--jobs", type=positive_integer, default=1, help="files at a time")
    parser.add_argument("--fail-on-hurt", action="store_true", help="exit 1 if a function is hurt")
    parser.add_argument(
        "--metric",
        action="append",
        choices=LABELS,
        help="what --fail-on-hurt looks at; may be repeated (default: arithmetic)",
    )
    args = parser.parse_intermixed_args()
    if not args.passes:
        parser.error("give a pipeline with -p")
    return args


def _work() -> int:
    args = _arguments()
    parse_passes([*args.baseline, *args.passes])  # One error, not one for each file.
    files = ir_files(args.paths)
    compare = partial(compare_file, baseline=args.baseline, pipeline=args.passes, via=args.via)
    rows: list[Row] = []
    errors: dict[str, str] = {}
    for path, result in zip(files, each_result(compare, files, args.jobs), strict=True):
        if isinstance(result, str):
            errors[path] = result
            tqdm.write(result, file=sys.stderr)
        else:
            rows += result
    if args.json:
        print(json.dumps(_json(rows, errors), indent=2))
    else:
        print("\n".join(_text(rows, len(files), list(errors))))
    if errors:
        return BAD_INPUT
    watched = (args.metric or ["arithmetic"]) if args.fail_on_hurt else []
    return HURT if any(row.harm(metric) > 0 for row in rows for metric in watched) else 0


def main() -> int:
    return run_command(_work, bad_input_status=BAD_INPUT)
