"""Finding the lines of the statement that a line is part of.

Compilers place one site on different lines of its statement. Where the end of a statement is in
doubt, it is taken to go on, since that only leaves more unfused.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

_STRINGS = r""""(?>[^"\\\n]++|\\.)*+"|(?<![0-9])'(?>[^'\\\n]++|\\.)*+'"""
_C_NOISE = re.compile(rf"//[^\n]*+|/\*.*?(?:\*/|\Z)|{_STRINGS}", re.DOTALL)
_PYTHON_NOISE = re.compile(rf"#[^\n]*+|(\"\"\"|''').*?(?:\1|\Z)|{_STRINGS}", re.DOTALL)
_FORTRAN_NOISE = re.compile(r"""(?<!^ {5})![^\n]*+|"[^"\n]*+"|'[^'\n]*+'""", re.MULTILINE)
_FIXED_COMMENT = re.compile(r"^[cC*].*", re.MULTILINE)
_FIXED_CONTINUATION = re.compile(r" {5}[^ 0]|\t[1-9]")
_DEFINE = re.compile(r"\s*#\s*define\b")
_OPERATOR = re.compile(r"[-+*/]")
_IR_ARITHMETIC = re.compile(r"add|sub|mul|div|fma", re.IGNORECASE)


class SourceStatement(NamedTuple):
    """The lines of one statement, or of several that share a line."""

    lines: range
    has_arithmetic: bool = True
    is_macro: bool = False
    """Whether the statement defines a macro, whose sites have the places of the macro's uses."""


def statements_by_line(path: str, text: str) -> dict[int, SourceStatement]:
    """The statement of each line that is part of one. The file's suffix gives its language."""
    suffix, sign = os.path.splitext(path)[1].lower(), _OPERATOR
    spans: Callable[[Sequence[str]], Iterator[range]]
    if suffix in (".mlir", ".ll"):
        spans, sign = _single_lines, _IR_ARITHMETIC
    elif suffix == ".py":
        spans, text = _python_spans, _without(_PYTHON_NOISE, text)
    elif suffix in (".f", ".for", ".ftn", ".f77", ".fpp"):
        spans, text = _fixed_form_spans, _without(_FORTRAN_NOISE, _FIXED_COMMENT.sub("", text))
    elif re.fullmatch(r"\.f\d\d", suffix):
        spans, text = _free_form_spans, _without(_FORTRAN_NOISE, text)
    else:
        spans, text = _c_spans, _without(_C_NOISE, text)
    lines, found = text.split("\n"), dict[int, SourceStatement]()
    for span in spans(lines):
        code = lines[span.start - 1 : span.stop - 1]
        statement = SourceStatement(span, any(map(sign.search, code)), bool(_DEFINE.match(code[0])))
        found |= dict.fromkeys(span, statement)
    return found


def _without(noise: re.Pattern[str], text: str) -> str:
    return noise.sub(lambda match: "\n" * match[0].count("\n"), text)


def _code(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    return ((number, line.strip()) for number, line in enumerate(lines, 1) if line.strip())


def _single_lines(lines: Sequence[str]) -> Iterator[range]:
    return (range(number, number + 1) for number, _ in _code(lines))


def _c_spans(lines: Sequence[str]) -> Iterator[range]:
    """Yield the lines of each C statement.

    The directives come last, since one may stand inside a statement.
    """
    start, depth, directives = 0, 0, list[range]()
    continued = 0
    for number, line in _code(lines):
        if continued == number or line.startswith("#"):
            first = directives.pop().start if continued == number else number
            directives.append(range(first, number + 1))
            continued = number + 1 if line.endswith("\\") else 0
            continue
        start, depth = start or number, max(0, depth + line.count("(") - line.count(")"))
        # A brace opens a block if a space parts it from a `)`. Others may open an initialiser.
        if not depth and line.endswith((";", "}", ") {")):
            yield range(start, number + 1)
            start = 0
    if start:
        yield range(start, len(lines) + 1)
    yield from directives


def _python_spans(lines: Sequence[str]) -> Iterator[range]:
    start = depth = 0
    for number, line in _code(lines):
        start = start or number
        depth = max(0, depth + sum(map(line.count, "([{")) - sum(map(line.count, ")]}")))
        if not depth and not line.endswith("\\"):
            yield range(start, number + 1)
            start = 0
    if start:
        yield range(start, len(lines) + 1)


def _free_form_spans(lines: Sequence[str]) -> Iterator[range]:
    start = 0
    for number, line in _code(lines):
        if start and line.startswith("#"):
            continue
        start = start or number
        if not line.endswith(("&", "\\")):
            yield range(start, number + 1)
            start = 0


def _fixed_form_spans(lines: Sequence[str]) -> Iterator[range]:
    """Yield the lines of each statement of fixed-form Fortran.

    A file with its suffix may be compiled as free form, so a last `&` continues a line too.
    """
    start, last, goes_on = 0, 0, False
    for number, line in _code(lines):
        if start and not goes_on and not _FIXED_CONTINUATION.match(lines[number - 1]):
            yield range(start, last + 1)
            start = 0
        start, last, goes_on = start or number, number, line.endswith(("&", "\\"))
    if start:
        yield range(start, last + 1)
