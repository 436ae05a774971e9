"""What `fma-check` found, as the records of its JSON report."""

import argparse
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from xdsl.ir import Operation

from fma_dialect.ir import op_name
from fma_dialect.vocabulary import Kind, kind_of, meaning_of
from fma_tools.check.names import demangled
from fma_tools.check.numerics.blame import culprit
from fma_tools.check.numerics.findings import Event, Example
from fma_tools.check.numerics.formats import Array, Format, Scalar
from fma_tools.check.numerics.graph import cone
from fma_tools.check.verdicts import Verdict
from fma_tools.ir.document import Document
from fma_tools.ir.mlir.document import MlirDocument
from fma_tools.keep.finding import SourceFinder
from fma_tools.keep.format import entry_for
from fma_tools.keep.lists import Place, relative_path
from fma_tools.keep.marking import Places
from fma_tools.text.source import Position

FORMAT = 1
Record: TypeAlias = dict[str, Any]


def _result(number: float, type_: Scalar) -> str:
    """Writes a number as a string, because JSON has no NaN, infinity or negative zero."""
    return repr(abs(number) if type_ == 1 else number)


def _input(number: float, type_: Scalar) -> str:
    """Writes an input with the fewest digits that give the same number again."""
    if not isinstance(type_, Format) or not np.isfinite(number):
        return _result(number, type_)
    shortened = (float(f"{number:.{digits}g}") for digits in range(1, 18))
    return repr(next(each for each in shortened if type_.round(np.array([each]))[0] == number))


def _example(example: Example) -> Record:
    kernel, output = example.kernel, example.output
    read = set(cone([output.before, output.after]))
    inputs = {each.name: str(number) for each, number in kernel.fixed.items()}
    inputs |= {
        each.name: _input(example.sample[node][0].item(), node.type)
        for node, each in kernel.inputs.items()
        if each.is_argument or node in read
    }
    before, after = (_result(each, output.before.type) for each in (example.before, example.after))
    return {"inputs": inputs, "output": output.name, "before": before, "after": after}


def _shown(place: Place) -> Record:
    return Position(relative_path(place.path, "."), place.line, place.column)._asdict()


def _error_figures(errors: Array) -> Record | None:
    if not errors.size:
        return None
    bits = np.log2(1 + errors).mean()
    return {"mean": float(errors.mean()), "worst": float(errors.max()), "mean_bits": float(bits)}


@dataclass
class Recorder:
    """Turns verdicts into records, with places from the two documents."""

    before: Document
    after: Document
    args: argparse.Namespace
    source: str = ""
    """The file that the IR was compiled from, if the user never sees the IR."""

    @cached_property
    def _sites(self) -> Places:
        return Places(self.after)

    @cached_property
    def _finder(self) -> SourceFinder:
        return SourceFinder((self.before.source_folder, ""))

    def _place(self, in_ir: Position, in_source: Record | None) -> Record:
        if not self.source:
            return in_ir._asdict()
        return in_source or Position(self.source, 1, 1)._asdict()

    def record(self, name: str, function: Operation, verdict: Verdict) -> Record:
        comparison, start = verdict.comparison, self.before.function_place(function)
        in_source = start and _shown(Place(self._finder.path(start.file), *start[1:]))
        old, new = map(_error_figures, comparison.all_errors())
        # Where the two compute different things, their other differences only follow from that.
        findings = {e: comparison.findings[e] for e in Event if e in comparison.findings}
        if Event.EXACT_CHANGE in findings:
            for event in (Event.JUMP, Event.LOST_ERROR_TERM, Event.LOST_DIGITS):
                findings.pop(event, None)
        record = {
            "function": name,
            "name": demangled(name),
            "op": op_name(function),
            **self._place(self.before.position(function), in_source),
            "source": in_source,
            "status": _status(verdict),
            "problem": verdict.problem,
            "inputs": verdict.inputs,
            "unevaluated": dict(verdict.unevaluated),
            "outside_calls": verdict.outside_calls,
            "lost_in": sorted(verdict.lost_in),
            "lanes_left_out": verdict.lanes_left_out,
            "loops_cut_at": verdict.iterations,
            "ops_not_reached": verdict.not_reached,
            "sites_not_reached": [self._site(op) for op in verdict.sites_not_reached],
            "results": comparison.results,
            "changed": comparison.changed,
            "ulps": {"before": old, "after": new},
            "findings": {
                event.value: {"count": each.count, "harm": each.harmful}
                | {"possible": each.is_grave and not each.harmful, "rests_on": list(each.rests_on)}
                | self._evidence(each.example, event)
                for event, each in sorted(findings.items(), key=lambda item: not item[1].harmful)
            },
            "values": list(map(_example, comparison.values)),
        }
        failed = _failures(
            record, [e for e, each in findings.items() if each.has_sure_case], self.args
        )
        extremes = {n: comparison.extremes[n][1] for n in failed if n in comparison.extremes}
        limits = {name: self._evidence(example, name) for name, example in extremes.items()}
        return record | {"failed": failed, "limits": limits}

    def _site(self, op: Operation) -> Record:
        blame = self._blame(op)
        return {key: (blame["source"] or blame)[key] for key in Position._fields}

    def _evidence(self, example: Example, event: str) -> Record:
        op = culprit(example, event)
        return {"example": _example(example), "blame": op and self._blame(op)}

    def _blame(self, op: Operation) -> Record:
        sites, after = self._sites.of_op.get(op), self.after
        if not isinstance(after, MlirDocument):
            opt_out = "put the entry in a file, and build with --keep FILE"
        elif not meaning_of(op).floats.obeys_flags:
            opt_out = (
                "run protect-fma, with the entry in a file for --keep if no guard knows the site"
            )
        elif kind_of(op) in (Kind.FMA, Kind.ADD, Kind.SUB):
            opt_out = "put {fma.precise} on the add there, or an fma.fence on its product"
        else:
            opt_out = "put {fma.precise} on the op there"
        in_source = _shown(sites[-1]) if sites and after.own_places(op) else None
        origin = self.source and in_source and "{file}:{line}:{column}".format_map(in_source)
        return {
            "op": op_name(op),
            **self._place(after.position(op), in_source),
            "origin": origin or after.origin(op),
            "source": in_source,
            "keep": entry_for(sites[-1], ".") if sites else None,
            "opt_out": opt_out,
        }


def _status(verdict: Verdict) -> str:
    """Returns the JSON status. Only `changed` and `unchanged` mean fully checked and harmless."""
    if verdict.comparison.harmful:
        return "harm"
    if verdict.problem:
        return "not-checked"
    is_possible = any(each.is_grave for each in verdict.comparison.findings.values())
    if is_possible or verdict.lost_in or verdict.not_reached or verdict.sites_not_reached:
        return "unsure"
    return "changed" if verdict.changed else "unchanged"


def _failures(record: Record, events: Iterable[str], args: argparse.Namespace) -> list[str]:
    seen = set(events)
    seen |= {"change"} if record["changed"] else set()
    seen |= {"less-accurate"} if accuracy_gain(record) < 0 else set()
    failures = [name for name in dict.fromkeys(args.fail_on) if name in seen]
    after = record["ulps"]["after"]
    # With no finite result there is no error to measure, and that is no pass.
    is_too_large = args.max_ulp is not None and (not after or after["worst"] > args.max_ulp)
    return failures + ["max-ulp"] * bool(record["results"] and is_too_large)


def accuracy_gain(kernel: Record) -> float:
    """Returns how far the mean error fell, in bits.

    In a mean of ulps, one bad cancellation could outweigh all other samples.
    """
    before, after = kernel["ulps"]["before"], kernel["ulps"]["after"]
    return float(before["mean_bits"] - after["mean_bits"]) if before else 0


def faults(kernel: Record) -> list[str]:
    """Returns the names of all that makes the run fail in this function."""
    harm = [name for name, finding in kernel["findings"].items() if finding["harm"]]
    unchecked = ["not-checked"] * (kernel["status"] == "not-checked")
    return list(dict.fromkeys([*harm, *kernel["failed"], *unchecked]))


def summary(kernels: Sequence[Record]) -> Record:
    statuses = Counter(kernel["status"] for kernel in kernels)
    unharmed = [kernel for kernel in kernels if kernel["status"] != "harm"]
    return {
        "kernels": len(kernels),
        "changed": statuses["changed"] + statuses["unsure"] + statuses["harm"],
        "unchanged": statuses["unchanged"],
        "not_checked": statuses["not-checked"],
        "harmed": statuses["harm"],
        "unsure": statuses["unsure"],
        "more_accurate": sum(accuracy_gain(kernel) > 0 for kernel in unharmed),
        "less_accurate": sum(accuracy_gain(kernel) < 0 for kernel in kernels),
    }
