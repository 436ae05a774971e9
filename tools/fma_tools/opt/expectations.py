"""The comments that say which diagnostics an input should get, in the syntax of `mlir-opt`.

// expected-remark @below {{[fused]}}
%r = arith.addf %p, %c : f32  // expected-warning-re {{fuses {{.*}} fma.precise}}
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fma_tools.text.source import InputError, Position, Source

SEVERITY = "error|warning|remark|note"
_OPENING = re.compile(
    rf"expected-(?P<severity>{SEVERITY})(?P<regex>-re)? *+"
    r"(?:@(?P<where>[-+][0-9]{1,9}|above|below|unknown))? *+\{\{"
)
_ATTEMPT = re.compile(rf"(?://|;)\s*+(expected-(?:{SEVERITY})(?:-re)?\s*+(?:@|\d|\{{))")
_USAGE = "an expectation must end its line, and look like: expected-error @+1 {{text}}"
# LLVM's regular expressions have these classes, which Python's lack.
_POSIX_CLASSES = {
    "[:alnum:]": "a-zA-Z0-9",
    "[:alpha:]": "a-zA-Z",
    "[:blank:]": r" \t",
    "[:cntrl:]": r"\x00-\x1f\x7f",
    "[:digit:]": "0-9",
    "[:graph:]": "!-~",
    "[:lower:]": "a-z",
    "[:print:]": " -~",
    "[:punct:]": r"!-/:-@\[-`{-~",
    "[:space:]": r"\s",
    "[:upper:]": "A-Z",
    "[:xdigit:]": "0-9a-fA-F",
}


@dataclass
class Expectation:
    """One `expected-*` comment."""

    comment: Position
    severity: str
    text: str
    regex: re.Pattern[str] | None
    line: int | None
    """The line that should get the diagnostic. It is None for `@unknown`."""
    is_met: bool = False

    def describes(self, message: str) -> bool:
        return bool(self.regex.search(message)) if self.regex else self.text in message


def read_expectations(source: Source) -> list[Expectation]:
    """Return the expectations in a source's comments.

    `@above` and `@below` name the nearest line that holds no expectation itself.
    """
    found: list[Expectation] = []
    waiting_for_below: list[Expectation] = []
    above = 0  # No diagnostic is on line 0, so an expectation that points nowhere is never met.
    for number, line in enumerate(source.text.split("\n"), start=source.first_line):
        on_this_line = list(_on_line(line.rstrip(), Position(source.name, number)))
        if not on_this_line:
            for expectation in waiting_for_below:
                expectation.line = number
            waiting_for_below, above = [], number
        for expectation, where in on_this_line:
            found.append(expectation)
            if where == "below":
                expectation.line = 0
                waiting_for_below.append(expectation)
            elif where == "above":
                expectation.line = above
            elif where != "unknown":
                expectation.line = number + int(where)
    return found


def _on_line(line: str, start: Position) -> Iterator[tuple[Expectation, str]]:
    """Each expectation on the line, with the word or the offset after its `@`."""
    openings = list(_OPENING.finditer(line)) if line.endswith("}}") else []
    # mlir-opt passes over a misspelt expectation, which leaves a test that cannot fail.
    attempt = _ATTEMPT.search(line)
    if attempt and not any(opening.start() == attempt.start(1) for opening in openings):
        raise InputError.at(start._replace(column=attempt.start(1) + 1), _USAGE)
    ends = [*(opening.start() for opening in openings[1:]), len(line)]
    for opening, end in zip(openings, ends, strict=False):
        comment = start._replace(column=opening.start() + 1)
        text, closing, _ = line[opening.end() : end].rpartition("}}")
        if not closing:
            raise InputError.at(comment, _USAGE)
        regex = _compiled(text, comment) if opening["regex"] else None
        yield Expectation(comment, opening["severity"], text, regex, None), opening["where"] or "+0"


def _compiled(text: str, comment: Position) -> re.Pattern[str]:
    """Compile the text of an `expected-*-re` comment.

    What stands between `{{` and `}}` is a regular expression, and the rest is literal.
    """
    *pieces, tail = text.split("}}")
    if "{{" in tail:
        raise InputError.at(comment, "found start of regex with no end '}}'")
    pattern = []
    for piece in pieces:
        literal, opening, regex = piece.partition("{{")
        for name, members in _POSIX_CLASSES.items():
            regex = regex.replace(name, members)
        pattern += [re.escape(literal), f"(?:{regex})" if opening else "}}"]
    try:
        return re.compile("".join(pattern) + re.escape(tail))
    except (re.error, OverflowError) as error:
        raise InputError.at(comment, f"invalid regex: {getattr(error, 'msg', error)}") from None
