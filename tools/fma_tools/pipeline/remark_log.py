"""Remarks with their places in the input, as lines, as JSON and as a summary."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from xdsl.ir import Operation

from fma_dialect.ir import op_name
from fma_dialect.vocabulary.llvm import name_in_llvm_ir
from fma_passes import Reason, Remark
from fma_passes.remarks import NOTES
from fma_tools.ir.document import Document
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError

FORMAT = 1
_COMPILER_MESSAGES = {
    ("precise", "fuse-fma"): "not rewritten: the keep list names it",
    ("flags", "fuse-fma"): "not rewritten: -ffp-contract or a pragma forbids it; "
    "-ffp-contract=fast allows it across statements",
}


def _place(op: Operation, document: Document) -> dict[str, Any]:
    return {"op": op_name(op), **document.position(op)._asdict(), "origin": document.origin(op)}


def _line(record: dict[str, Any]) -> str:
    notes = [
        "{} {op} at {line}:{column}".format(role, **record[key])
        for key, role in (("partner", "with"), ("cause", "because of"))
        if record[key] and not record[key].items() <= record.items()
    ]
    notes += [f"from {record['origin']}"] if record["origin"] else []
    return _worded(record, "{file}:{line}:{column}".format_map(record), record["message"], notes)


def _worded(record: dict[str, Any], place: str, message: str, notes: list[str]) -> str:
    notes = [*notes, *(f"inlined at {call}" for call in record.get("inlined_at", ()))]
    text = f"{place}: remark: {record['pass']}: {message} [{record['reason']}]"
    return printable(f"{text} ({', '.join(notes)})" if notes else text) + "\n"


def _source_line(record: dict[str, Any], remark: Remark, is_fortran: bool) -> str:
    """Word a remark in terms of the source, for a user who never sees the IR."""
    notes = [
        f"{role} {record[key]['origin']}"
        for key, role in (("partner", "with the op at"), ("cause", "because of the op at"))
        if record[key] and record[key]["origin"] not in (None, record["origin"])
    ]
    message = _COMPILER_MESSAGES.get((record["reason"], record["pass"])) or remark.worded(
        lambda option: f"-p '{record['pass']}{{{option}}}'", name_in_llvm_ir
    )
    if is_fortran and remark.reason is Reason.PRECISE:
        message = "not rewritten: parentheses or a keep list ask for the statement as it is written"
    return _worded(record, record["origin"] or record["file"], message, notes)


def _inlined_at(op: Operation, document: Document) -> dict[str, list[str]]:
    calls = [f"{file}:{line}:{column}" for file, line, column in document.inlined_at(op)]
    return {"inlined_at": calls} if calls else {}


class RemarkLog:
    """The remarks of all the passes of one run."""

    def __init__(self) -> None:
        self.records: list[dict[str, Any]] = []
        self._remarks: list[Remark] = []
        self._uncounted: set[int] = set()

    @contextmanager
    def counting_on_success(self) -> Iterator[None]:
        """Leave the body's remarks out of the summary if it fails, since it then has no output."""
        start = len(self.records)
        try:
            yield
        except InputError:
            self._uncounted.update(range(start, len(self.records)))
            raise

    def add(self, pass_name: str, remarks: Sequence[Remark], document: Document) -> None:
        self._remarks += remarks
        self.records += (
            {
                "format": FORMAT,
                "pass": pass_name,
                "applied": remark.applied,
                "reason": remark.reason.value,
                "message": remark.message,
                **_place(remark.op, document),
                **_inlined_at(remark.op, document),
                "partner": remark.partner and _place(remark.partner, document),
                "cause": remark.cause and _place(remark.cause, document),
            }
            for remark in remarks
        )

    def lines(self, start: int = 0) -> str:
        """The remarks as they are printed, from the record with the index `start` on."""
        return "".join(map(_line, self.records[start:]))

    def source_lines(self, *, is_fortran: bool = False) -> str:
        """Return the remarks in terms of the source. The unrolled copies of a site share a line."""
        pairs = zip(self.records, self._remarks, strict=True)
        return "".join(dict.fromkeys(_source_line(*pair, is_fortran) for pair in pairs))

    def json_lines(self) -> str:
        return "".join(json.dumps(record) + "\n" for record in self.records)

    def summary(self) -> str:
        lines = []
        counted = [each for index, each in enumerate(self.records) if index not in self._uncounted]
        counted = [record for record in counted if record["reason"] not in NOTES]
        for name in dict.fromkeys(record["pass"] for record in counted):
            records = [record for record in counted if record["pass"] == name]
            refusals = Counter(record["reason"] for record in records if not record["applied"])
            refused = refusals.total()
            lines.append(f"{name}: {len(records) - refused} rewritten, {refused} refused")
            lines += (f"{count:>8}  {reason}" for reason, count in refusals.most_common())
        return "\n".join(lines or ["no sites to decide on"]) + "\n"
