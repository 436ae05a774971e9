"""The source lines that findings blame, the riskiest first."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fma_tools.check.numerics.findings import Event
from fma_tools.check.records import Record

LEVELS = ("harm", "failed", "possible", "slight")


class Risk(NamedTuple):
    """A finding or an exceeded limit, in one function."""

    name: str
    level: str
    kernel: Record
    evidence: Record

    @property
    def place(self) -> Record:
        """The place of the blamed op, or else of the function. It is in the source if known."""
        blamed = self.evidence["blame"] or self.kernel
        return {key: (blamed.get("source") or blamed)[key] for key in ("file", "line", "column")}


def risks_of(kernel: Record) -> Iterator[Risk]:
    for name, finding in kernel["findings"].items():
        reasons = finding["harm"], name in kernel["failed"], finding["possible"]
        is_lost_zero = name == Event.LOST_ZERO and not finding["rests_on"]
        holds = zip(LEVELS, (*reasons, is_lost_zero), strict=True)
        if level := next((level for level, is_so in holds if is_so), None):
            yield Risk(name, level, kernel, finding)
    yield from (Risk(name, "failed", kernel, each) for name, each in kernel["limits"].items())


def riskiest_lines(kernels: Sequence[Record]) -> list[Record]:
    """Returns the blamed lines, by gravest finding and then by how many functions they reach."""
    events = list(Event)

    def gravity(risk: Risk) -> tuple[int, int]:
        rank = events.index(Event(risk.name)) if risk.name in events else len(events)
        return LEVELS.index(risk.level), rank

    lines: dict[tuple[str, int], list[Risk]] = {}
    for risk in sorted((risk for kernel in kernels for risk in risks_of(kernel)), key=gravity):
        if risk.name not in risk.kernel.get("known", ()):
            lines.setdefault((risk.place["file"], risk.place["line"]), []).append(risk)
    found = [
        {
            **risks[0].place,
            "level": risks[0].level,
            "findings": list(dict.fromkeys(r.name for r in risks if r.level == risks[0].level)),
            "functions": list(dict.fromkeys(risk.kernel["name"] for risk in risks)),
        }
        for risks in lines.values()
    ]
    ranks = [gravity(risks[0]) for risks in lines.values()]
    order = sorted(range(len(found)), key=lambda at: (ranks[at], -len(found[at]["functions"])))
    return [found[at] for at in order]
