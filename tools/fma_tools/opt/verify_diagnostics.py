"""`--verify-diagnostics`: comparing the diagnostics of a run with those that its input expects.

The diagnostics are read back from the text that the user would have seen. So an expectation
matches what is printed, also when the diagnostic comes from an outside tool.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fma_tools.opt.expectations import SEVERITY, Expectation, read_expectations
from fma_tools.text.files import Bytecode
from fma_tools.text.printable import printable
from fma_tools.text.source import Source

_Chunk = Source | Bytecode | None
_HEADING = re.compile(
    rf"(?:(?P<place>(?P<file>.*?):(?P<line>\d+):\d+): )?(?P<severity>{SEVERITY}): (?P<message>.*)"
)
_QUOTE = re.compile(r"(?m)\n.*\n[ \t]*\^$")
# These notes tell how the file was read, which depends on the tools that are installed.
_NOTES_ON_READING = ("also tried, and failed", "see current operation")


class _Diagnostic(NamedTuple):
    place: str | None
    line: int | None
    """The line is None if the place is outside the input, as a keep list's entry is."""
    severity: str
    message: str

    @property
    def is_advice(self) -> bool:
        is_on_reading = self.line is None or self.message.startswith(_NOTES_ON_READING)
        return self.severity == "note" and is_on_reading


def _diagnostics(text: str, file: str) -> Iterator[_Diagnostic]:
    """Parse printed diagnostics.

    A quoted line of the input is no part of a message, or an expectation would match itself.
    """
    for heading in filter(None, map(_HEADING.match, _QUOTE.sub("", text).split("\n"))):
        line = int(heading["line"]) if heading["file"] == printable(file) else None
        yield _Diagnostic(heading["place"], line, heading["severity"], heading["message"])


class DiagnosticVerifier:
    """The expectations of all the chunks of one input, and the diagnostics that broke them."""

    def __init__(self, chunks: Sequence[Source]) -> None:
        self._expectations: list[Expectation] = []
        self._at: dict[tuple[_Chunk, int | None], list[Expectation]] = defaultdict(list)
        self._unexpected: list[str] = []
        self._file = chunks[0].name
        for chunk in chunks:
            for expectation in read_expectations(chunk):
                self._expectations.append(expectation)
                self._at[chunk, expectation.line].append(expectation)
                if expectation.line is None:
                    self._at[None, None].append(expectation)

    def expects(self, severity: str | None = None) -> bool:
        """Whether the input expects any diagnostic, or any of this severity."""
        return any(severity in (None, each.severity) for each in self._expectations)

    def check(self, text: str, chunk: _Chunk) -> None:
        """Take in printed diagnostics. Without a chunk, they are about the input as a whole."""
        for diagnostic in _diagnostics(text, self._file):
            here = self._at.get((chunk, diagnostic.line), ())
            alike = [each for each in here if each.describes(diagnostic.message)]
            matches = [each for each in alike if each.severity == diagnostic.severity]
            if matches:
                min(matches, key=lambda each: each.is_met).is_met = True
            elif alike:
                self._unexpected.append(
                    f"{alike[-1].comment}: error: '{diagnostic.severity}' diagnostic emitted "
                    f"when expecting a '{alike[-1].severity}'"
                )
            elif not diagnostic.is_advice:
                self._unexpected.append(
                    f"{diagnostic.place or printable(self._file)}: error: "
                    f"unexpected {diagnostic.severity}: {diagnostic.message}"
                )

    def failures(self) -> list[str]:
        """One line for each unexpected diagnostic, and one for each expectation that is not met."""
        return self._unexpected + [
            f'{each.comment}: error: expected {each.severity} "{printable(each.text)}" '
            "was not produced"
            for each in self._expectations
            if not each.is_met
        ]
