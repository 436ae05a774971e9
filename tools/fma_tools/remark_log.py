"""Remarks with their places in the input, as lines, as JSON and as a summary."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from xdsl.ir import Operation

from fma_dialect.ir import op_name
from fma_passes import Remark
from fma_tools.mlir.document import Document
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError

FORMAT = 1


def _place(op: Operation, document: Document) -> dict[str, Any]:
    return {"op": op_name(op), **document.position(op)._asdict(), "origin": document.origin(op)}


def _line(record: dict[str, Any]) -> str:
    notes = [
        "{} {op} at {line}:{column}".format(role, **record[key])
        for key, role in (("partner", "with"), ("cause", "because of"))
        if record[key] and not record[key].items() <= record.items()
    ]
    notes += [f"from {record['origin']}"] if record["origin"] else []
    text = "{file}:{line}:{column}: remark: {pass}: {message} [{reason}]".format_map(record)
    return printable(f"{text} ({', '.join(notes)})" if notes else text) + "\n"


class RemarkLog:
    def __init__(self) -> None:
        self._records: list[dict[str, Any]] = []
        self._uncounted: set[int] = set()

    @contextmanager
    def counting_on_success(self) -> Iterator[None]:
        """Rewrites in a chunk that then fails reach no output, so the summary leaves them out."""
        start = len(self._records)
        try:
            yield
        except InputError:
            self._uncounted.update(range(start, len(self._records)))
            raise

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
        counted = [each for index, each in enumerate(self._records) if index not in self._uncounted]
        for name in dict.fromkeys(record["pass"] for record in counted):
            records = [record for record in counted if record["pass"] == name]
            refusals = Counter(record["reason"] for record in records if not record["applied"])
            refused = refusals.total()
            lines.append(f"{name}: {len(records) - refused} rewritten, {refused} refused")
            lines += (f"{count:>8}  {reason}" for reason, count in refusals.most_common())
        return "\n".join(lines or ["no sites to decide on"]) + "\n"
