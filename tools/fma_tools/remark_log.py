"""Remarks with their places in the input, as lines, as JSON and as a summary."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from xdsl.ir import Operation

from fma_dialect.ir import op_name
from fma_passes import Remark
from fma_tools.text.document import Document

FORMAT = 1


def _place(op: Operation, document: Document) -> dict[str, Any]:
    return {"op": op_name(op), **document.position(op)._asdict(), "origin": document.origin(op)}


def _line(record: dict[str, Any]) -> str:
    notes = [
        "{} {op} at {line}:{column}".format(role, **record[key])
        for key, role in (("partner", "with"), ("cause", "because of"))
        if record[key]
    ]
    notes += [f"from {record['origin']}"] if record["origin"] else []
    text = "{file}:{line}:{column}: remark: {pass}: {message} [{reason}]".format_map(record)
    return f"{text} ({', '.join(notes)})\n" if notes else f"{text}\n"


class RemarkLog:
    def __init__(self) -> None:
        self._records: list[dict[str, Any]] = []

    def add(self, pass_name: str, remarks: Iterable[Remark], document: Document) -> None:
        self._records += (
            {
                "format": FORMAT,
                "pass": pass_name,
                "applied": remark.applied,
                "reason": remark.reason.value,
                "message": remark.message,
                **_place(remark.op, document),
                "partner": remark.partner and _place(remark.partner, document),
                "cause": remark.cause and _place(remark.cause, document),
            }
            for remark in remarks
        )

    def lines(self) -> str:
        return "".join(map(_line, self._records))

    def json_lines(self) -> str:
        return "".join(json.dumps(record) + "\n" for record in self._records)

    def summary(self) -> str:
        lines = []
        for name in dict.fromkeys(record["pass"] for record in self._records):
            records = [record for record in self._records if record["pass"] == name]
            refusals = Counter(record["reason"] for record in records if not record["applied"])
            refused = refusals.total()
            lines.append(f"{name}: {len(records) - refused} rewritten, {refused} refused")
            lines += (f"{count:>8}  {reason}" for reason, count in refusals.most_common())
        return "\n".join(lines or ["no sites to decide on"]) + "\n"
