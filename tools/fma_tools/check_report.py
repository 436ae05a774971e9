"""What `fma-check` found, as JSON and as text made from that JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from fma_dialect.ir import op_name
from fma_tools.document import Document
from fma_tools.numerics.compare import Comparison, Event, Example, Finding
from fma_tools.numerics.formats import Array
from fma_tools.text.printable import printable

FORMAT = 1
Record: TypeAlias = dict[str, Any]

_MAX_INPUTS_SHOWN = 12
_LABELS = {
    Event.NEW_NAN: "new NaN",
    Event.NEW_INF: "new inf",
    Event.SIGN_FLIP: "sign flip",
    Event.LOST_ZERO: "lost zero",
    Event.EXACT_CHANGE: "exact value changed",
}
_OPT_OUT = {
    "math.fma": "put {fma.precise} on the add there, or an fma.fence on its product",
    None: "put {fma.precise} on the op there",
}


def _example(example: Example) -> Record:
    # As strings, because JSON has no NaN, infinity or negative zero.
    return {
        "inputs": {name: repr(value) for name, value in example.inputs.items()},
        "output": example.output,
        "before": repr(example.before),
        "after": repr(example.after),
    }


def _finding(finding: Finding, after: Document) -> Record:
    culprit = finding.culprit.op if finding.culprit else None
    blame = None
    if culprit is not None:
        opt_out = _OPT_OUT.get(op_name(culprit), _OPT_OUT[None])
        blame = {"op": op_name(culprit), **after.position(culprit)._asdict(), "opt_out": opt_out}
    return {
        "count": finding.count,
        "harm": finding.harmful,
        "example": _example(finding.example),
        "blame": blame,
    }


def _error_figures(errors: Array) -> Record | None:
    if not errors.size:
        return None
    bits = np.log2(1 + errors).mean()
    return {"mean": float(errors.mean()), "worst": float(errors.max()), "mean_bits": float(bits)}


def kernel_record(
    comparison: Comparison, values: Sequence[Example], before: Document, after: Document
) -> Record:
    kernel, errors = comparison.kernel, comparison.all_errors()
    status = "harm" if comparison.harmful else "changed" if kernel.changed else "unchanged"
    ulps = {"before": _error_figures(errors[0]), "after": _error_figures(errors[1])}
    findings = comparison.findings
    return {
        "function": kernel.function,
        "op": op_name(kernel.op),
        **before.position(kernel.op)._asdict(),
        "status": "not-checked" if kernel.problem else status,
        "problem": kernel.problem,
        "inputs": list(kernel.inputs.values()),
        "unevaluated": dict(kernel.unevaluated),
        "lanes_left_out": kernel.lanes_left_out,
        "results": comparison.results,
        "changed": comparison.changed,
        "ulps": ulps,
        "findings": {e.value: _finding(findings[e], after) for e in Event if e in findings},
        "values": list(map(_example, values)),
    }


def accuracy_gain(kernel: Record) -> float:
    """In bits, since one bad cancellation can outweigh all other samples in a mean of ulps."""
    before, after = kernel["ulps"]["before"], kernel["ulps"]["after"]
    return float(before["mean_bits"] - after["mean_bits"]) if before else 0


def report(kernels: list[Record], settings: Record) -> Record:
    statuses = Counter(kernel["status"] for kernel in kernels)
    summary = {
        "kernels": len(kernels),
        "changed": statuses["changed"] + statuses["harm"],
        "unchanged": statuses["unchanged"],
        "not_checked": statuses["not-checked"],
        "harmed": statuses["harm"],
        "more_accurate": sum(accuracy_gain(kernel) > 0 for kernel in kernels),
        "less_accurate": sum(accuracy_gain(kernel) < 0 for kernel in kernels),
    }
    return {"format": FORMAT, **settings, "summary": summary, "kernels": kernels}


def _title(kernel: Record) -> str:
    return printable("{function} line {line}".format_map(kernel))


def _shown(example: Record) -> str:
    inputs = [f"{name}={value}" for name, value in example["inputs"].items()]
    more = ",... (all are in --json)" if len(inputs) > _MAX_INPUTS_SHOWN else ""
    at = ",".join(inputs[:_MAX_INPUTS_SHOWN]) + more
    return "%{output}: {before} -> {after}".format_map(example) + (f" at {at}" if at else "")


def _table(kernels: list[Record]) -> Iterator[str]:
    counted = [event for event in _LABELS if event is not Event.EXACT_CHANGE]
    rows = [
        [
            "kernel",
            "changed",
            "mean ulps",
            "worst ulps",
            "mean bits",
            *map(_LABELS.__getitem__, counted),
            "",
        ]
    ]
    for kernel in kernels:
        before, after = kernel["ulps"]["before"], kernel["ulps"]["after"]
        rows.append(
            [
                _title(kernel),
                f"{kernel['changed'] / kernel['results']:.1%}",
                *(
                    f"{before[k]:.3g} -> {after[k]:.3g}" if before else "-"
                    for k in ("mean", "worst", "mean_bits")
                ),
                *(str(kernel["findings"].get(event, {"count": 0})["count"]) for event in counted),
                "HARM" if kernel["status"] == "harm" else "FAIL" if kernel["failed"] else "ok",
            ]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        cells = (cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True))
        yield "  ".join([first.ljust(widths[0]), *cells]).rstrip()


def _details(kernel: Record) -> Iterator[str]:
    if kernel["problem"]:
        yield f"NOT CHECKED: {kernel['problem']}"
    yield from map(_shown, kernel["values"])
    for event, finding in kernel["findings"].items():
        label = _LABELS[event]
        if finding["harm"]:
            label = f"HARM: {label}"
        elif event in (Event.NEW_NAN, Event.NEW_INF):
            label += " at the edge of overflow"
        yield f"{label}: {_shown(finding['example'])}"
        if finding["blame"]:
            yield "  blame the {op} at {file}:{line}:{column}".format_map(finding["blame"])
        if finding["blame"] and event != Event.EXACT_CHANGE:
            yield f"  to opt out, {finding['blame']['opt_out']}"
            yield "  if your program cannot see such inputs, say so with --range"
    if kernel["failed"]:
        yield f"FAIL: {', '.join(kernel['failed'])}"
    if kernel["lanes_left_out"]:
        yield f"{kernel['lanes_left_out']} vector lanes were not checked"


def text(full: Record) -> str:
    kernels = full["kernels"]
    measured = [kernel for kernel in kernels if kernel["results"]]
    sections = ["\n".join(_table(measured))] if measured else []
    for kernel in kernels:
        if details := list(map(printable, _details(kernel))):
            sections.append("\n  ".join([_title(kernel), *details]))
    unevaluated = sorted({printable(name) for kernel in kernels for name in kernel["unevaluated"]})
    if unevaluated:
        sections.append("Not evaluated, so their results are inputs: " + ", ".join(unevaluated))
    sections.append(
        "kernels: {kernels}  unchanged: {unchanged}  changed: {changed}  "
        "not checked: {not_checked}\n"
        "more accurate: {more_accurate}  less accurate: {less_accurate}  "
        "harmed: {harmed}".format_map(full["summary"])
    )
    return "\n\n".join(sections)
