"""The report as text, made from its JSON."""

from collections.abc import Iterable, Iterator

from fma_tools.check.names import brief, demangled
from fma_tools.check.numerics.findings import Event
from fma_tools.check.records import Record, faults
from fma_tools.text.printable import printable, shortened

_MAX_INPUTS_SHOWN, _MAX_NAMES_SHOWN = 12, 4
_LABELS = {
    Event.EXACT_CHANGE: "exact value changed",
    Event.NEW_NAN: "new NaN",
    Event.NEW_INF: "new inf",
    Event.JUMP: "jump",
    Event.LOST_ERROR_TERM: "lost error term",
    Event.LOST_DIGITS: "lost digits",
    Event.SIGN_FLIP: "sign flip",
    Event.LOST_ZERO: "lost zero",
}
_COUNTED = (Event.NEW_NAN, Event.NEW_INF, Event.JUMP)
_EXCUSES = {
    **dict.fromkeys((Event.NEW_NAN, Event.NEW_INF), " at the edge of overflow"),
    Event.JUMP: " at unusual inputs",
}
# Rows are printed as they come, so the widths are fixed.
_COLUMNS = {
    **{"changed": 7, "mean ulps": 16, "worst ulps": 16, "mean bits": 14},
    **{_LABELS[event]: len(_LABELS[event]) for event in _COUNTED},
}
_TITLE_WIDTHS, _MAX_LINES_LISTED = (24, 48), 20
_LEVELS = {"harm": "HARM", "failed": "FAIL", "possible": "possible", "slight": "slight"}
NOTHING_EVALUATED = "None of the float arithmetic could be evaluated, so nothing was checked."


def title(kernel: Record, *, with_file: bool) -> str:
    name = brief(kernel["name"])
    place = (
        f"{shortened(kernel['file'])}:{kernel['line']}" if with_file else f"line {kernel['line']}"
    )
    return printable(f"{name} {place}")


def _listed(names: list[str], most: int = _MAX_NAMES_SHOWN) -> str:
    shown = [brief(demangled(name)) for name in names[:most]]
    return ", ".join(shown + ["..."] * (len(names) > most))


def _shown(example: Record) -> str:
    inputs = [f"{shortened(name)}={value}" for name, value in example["inputs"].items()]
    more = ",... (all are in the JSON report)" if len(inputs) > _MAX_INPUTS_SHOWN else ""
    at = ",".join(inputs[:_MAX_INPUTS_SHOWN]) + more
    output = ("" if example["output"].startswith("(") else "%") + shortened(example["output"])
    return f"{output}: {example['before']} -> {example['after']}" + (f" at {at}" if at else "")


def _mark(kernel: Record) -> str:
    if not (found := faults(kernel)):
        return "unsure" if kernel["status"] == "unsure" else "ok"
    if found == kernel.get("known"):
        return "known"
    return "HARM" if kernel["status"] == "harm" else "FAIL" if kernel["failed"] else "PARTIAL"


def _row(first: str, cells: Iterable[str], mark: str, with_file: bool) -> str:
    padded = map(str.rjust, cells, _COLUMNS.values())
    return "  ".join([first.ljust(_TITLE_WIDTHS[with_file]), *padded, mark]).rstrip()


def _figures(kernel: Record) -> Iterator[str]:
    before, after = kernel["ulps"]["before"], kernel["ulps"]["after"]
    yield f"{kernel['changed'] / kernel['results']:.1%}" if kernel["results"] else "-"
    for key in ("mean", "worst", "mean_bits"):
        yield f"{before[key]:.3g} -> {after[key]:.3g}" if before else "-"
    yield from (str(kernel["findings"].get(event, {"count": 0})["count"]) for event in _COUNTED)


class Rows:
    """A row for each function that changed, with its findings below it."""

    def __init__(self, *, with_file: bool) -> None:
        self._with_file, self.has_rows = with_file, False

    def lines(self, kernel: Record) -> list[str]:
        details = ["  " + printable(line) for line in _details(kernel)]
        if not details and not kernel["results"]:
            return []
        head = [] if self.has_rows else [_row("function", _COLUMNS, "", self._with_file)]
        self.has_rows, first = True, title(kernel, with_file=self._with_file)
        return [*head, _row(first, _figures(kernel), _mark(kernel), self._with_file), *details]


def described(name: str, evidence: Record) -> str:
    """Returns the report's line for a finding, or for a limit that was exceeded."""
    label = "possible " * bool(evidence.get("rests_on")) + _label(name)
    is_slight = not evidence.get("harm") and not evidence.get("possible")
    excuse = next((text for event, text in _EXCUSES.items() if event == name and is_slight), "")
    return f"{label}{excuse}: {_shown(evidence['example'])}"


def _label(name: str) -> str:
    return next((label for event, label in _LABELS.items() if event == name), name)


def _blame(blame: Record | None, *, with_advice: bool) -> Iterator[str]:
    if blame:
        place = "{file}:{line}:{column}".format_map(blame)
        origin = "" if blame["origin"] in (None, place) else f", from {blame['origin']}"
        yield f"  blame the {blame['op']} at {place}{origin}"
        if with_advice and blame["keep"]:
            yield f"  its keep-list entry is {blame['keep']}"
            yield f"  to opt out, {blame['opt_out']}"


def _details(kernel: Record) -> Iterator[str]:
    known = kernel.get("known", ())
    if kernel["problem"]:
        yield f"NOT CHECKED{' (known)' * ('not-checked' in known)}: {kernel['problem']}"
    yield from map(_shown, kernel["values"])
    is_harmed = kernel["status"] == "harm"
    for event, finding in kernel["findings"].items():
        is_fault = finding["harm"] or event in kernel["failed"]
        is_grave = finding["harm"] or finding["possible"]
        prefix = "known: " if event in known else "HARM: " if finding["harm"] else ""
        # Where there is harm, the slight findings would bury it.
        is_buried = is_harmed or event in _EXCUSES or finding["rests_on"]
        if is_buried and not (is_fault or is_grave):
            continue
        yield prefix + described(event, finding)
        if finding["rests_on"]:
            yield f"  it rests on a guess at {_listed(finding['rests_on'])}"
        if event not in known and (is_fault or is_grave or event == Event.LOST_ZERO):
            has_advice = is_fault and event != Event.EXACT_CHANGE
            yield from _blame(finding["blame"], with_advice=has_advice)
    if kernel["lost_in"] and not is_harmed:
        yield f"a changed value could not be followed through {_listed(kernel['lost_in'])}"
    if kernel["status"] == "unsure":
        if places := ["{file}:{line}:{column}".format_map(p) for p in kernel["sites_not_reached"]]:
            yield f"no input reached the site at {_listed(places)}"
        if kernel["ops_not_reached"]:
            yield f"no run reached {kernel['ops_not_reached']} of its float ops"
    for name, evidence in kernel["limits"].items():
        yield "known: " * (name in known) + described(name, evidence)
        yield from _blame(evidence["blame"], with_advice=True)
    if failed := [name for name in kernel["failed"] if name not in known]:
        yield f"FAIL: {', '.join(failed)}"


def _hints(kernels: list[Record]) -> Iterator[str]:
    if any(set(faults(k)) & set(_COUNTED) - set(k.get("known", ())) for k in kernels):
        yield "If your program cannot see such inputs, say so with --range."
    counted = [f for k in kernels for e, f in k["findings"].items() if e in _EXCUSES]
    if any(finding["possible"] for finding in counted):
        yield "A possible finding fails no run. To settle it, bound the guess with --range."
    if not all(finding["harm"] or finding["possible"] for finding in counted):
        yield "The table also counts harmless cases, at unusual inputs. --fail-on shows them."


def _notes(kernels: list[Record], full: Record) -> Iterator[str]:
    names = {name for k in kernels for name in (*k["unevaluated"], *k["outside_calls"])}
    if shown := sorted(name for name in names if not name.endswith((".call", ".invoke"))):
        listed = _listed(shown, _MAX_LINES_LISTED)
        yield printable(f"Not evaluated, so their results are taken to be any number: {listed}")
    if cuts := [kernel["loops_cut_at"] for kernel in kernels if kernel["loops_cut_at"]]:
        span = " to ".join(map(str, sorted({min(cuts), max(cuts)})))
        yield f"Functions with a loop cut short after {span} iterations: {len(cuts)}"
    if lanes := sum(kernel["lanes_left_out"] for kernel in kernels):
        yield f"Elements of large vectors and tensors that were left out: {lanes}"
    if ops := sum(kernel["ops_not_reached"] for kernel in kernels):
        yield f"Float ops that no run reached: {ops}"
    if full["nothing_evaluated"]:
        yield NOTHING_EVALUATED
    if full["unreadable"]:
        yield f"Files that could not be read: {len(full['unreadable'])}"


def _riskiest(lines: list[Record]) -> Iterator[str]:
    yield "The riskiest lines:"
    for each in lines[:_MAX_LINES_LISTED]:
        found = f"{_LEVELS[each['level']]} {', '.join(map(_label, each['findings']))}"
        yield printable(f"  {each['file']}:{each['line']}  {found} in {_listed(each['functions'])}")
    if lines[_MAX_LINES_LISTED:]:
        yield f"  and {len(lines) - _MAX_LINES_LISTED} more, which are in the JSON report"


def ending(full: Record, *, has_options: bool = True) -> str:
    """Returns the text below the table. Hints that name options appear only with `has_options`."""
    kernels, counts = full["kernels"], full["summary"]
    sections = [
        "\n".join([*(_hints(kernels) if has_options else ()), *_notes(kernels, full)]),
        "kernels: {kernels}  unchanged: {unchanged}  changed: {changed}  "
        "not checked: {not_checked}\n"
        "more accurate: {more_accurate}  less accurate: {less_accurate}  "
        "harmed: {harmed}".format_map(counts)
        + f"  unsure: {counts['unsure']}" * bool(counts["unsure"]),
        "\n".join(_riskiest(full["riskiest"]) if full["riskiest"] else ()),
    ]
    return "\n\n".join(filter(None, sections))


def as_text(full: Record) -> str:
    """Returns the whole report at once, for a reader with no command line."""
    table = Rows(with_file=False)
    rows = "\n".join(line for kernel in full["kernels"] for line in table.lines(kernel))
    return "\n\n".join(filter(None, (rows, ending(full, has_options=False))))
