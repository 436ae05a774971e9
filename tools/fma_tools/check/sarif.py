"""The report as SARIF 2.1.0, from which a CI service annotates source lines."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from urllib.parse import quote

from fma_tools.check.records import Record
from fma_tools.check.risks import risks_of
from fma_tools.check.text import described
from fma_tools.text.files import read_bytes
from fma_tools.text.source import InputError

_LEVELS = {"harm": "error", "failed": "error", "possible": "warning", "slight": "note"}
_RULES = {
    "exact-change": "The two versions differ even where nothing is rounded.",
    "new-nan": "A finite result becomes NaN.",
    "new-inf": "A finite result becomes infinite.",
    "jump": "A comparison or a rounding to a whole number comes out otherwise.",
    "lost-error-term": "A result that held a rounding error no longer holds it.",
    "lost-digits": "A result that was right to its last bits loses half of them.",
    "sign-flip": "A result changes its sign.",
    "lost-zero": "A result that was 0 is no longer 0.",
    "change": "A result changes.",
    "less-accurate": "The results are further from their true values.",
    "max-ulp": "A result's error is above the limit.",
    "not-checked": "A function or a file could not be checked, or not all of it.",
}


def _lines(path: str) -> Sequence[bytes]:
    try:
        return read_bytes(os.path.abspath(path)).splitlines() if os.path.isfile(path) else []
    except InputError:
        return []


def _result(rule: str, level: str, text: str, place: Record) -> Record:
    file = place["file"]
    uri = "file://" * os.path.isabs(file) + quote(os.fsencode(file))
    location: Record = {"artifactLocation": {"uri": uri}}
    if place.get("line"):
        location["region"] = {"startLine": place["line"], "startColumn": place["column"] or 1}
    return {
        "ruleId": rule,
        "level": level,
        "message": {"text": text},
        "locations": [{"physicalLocation": location}],
    }


def _results(report: Record) -> Iterator[Record]:
    lines_of = cache(_lines)

    def in_characters(place: Record) -> Record:
        """Converts a source's column from bytes, as a compiler counts it, to characters."""
        lines, number, column = lines_of(place["file"]), place["line"], place["column"]
        if not column or not 0 < number <= len(lines) or column > len(lines[number - 1]):
            return place
        before = lines[number - 1][: column - 1].decode("utf-8-sig", "replace")
        return place | {"column": len(before) + 1}

    for kernel in report["kernels"]:
        start = kernel["source"] and in_characters(kernel["source"])
        known = kernel.get("known", ())
        for risk in risks_of(kernel):
            text = f"In {kernel['name']}, {described(risk.name, risk.evidence)}"
            level = "note" if risk.name in known else _LEVELS[risk.level]
            # A line of a system header cannot be annotated, so the function that uses it is.
            is_foreign = os.path.isabs(risk.place["file"]) and not os.path.isabs(kernel["file"])
            is_in_source = (risk.evidence["blame"] or kernel)["source"]
            place = in_characters(risk.place) if is_in_source else risk.place
            yield _result(risk.name, level, text, (is_foreign and start) or place)
        if kernel["problem"]:
            level = "note" if "not-checked" in known else "warning"
            text = f"{kernel['name']}: {kernel['problem']}"
            yield _result("not-checked", level, text, start or kernel)
    for each in report["unreadable"]:
        yield _result("not-checked", "warning", each["error"], each)


def as_sarif(report: Record) -> Record:
    rules = [{"id": name, "shortDescription": {"text": text}} for name, text in _RULES.items()]
    driver = {"name": "fma-check", "version": version("fma-opt"), "rules": rules}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints"}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run | {"results": list(_results(report))}],
    }
