"""Making text from an input safe to show, since a terminal obeys control characters."""

import re

# All but tab and newline of C0, DEL and C1; Unicode's line breaks and bidi controls; and the
# surrogates that stand for bytes that are not UTF-8.
_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_MAX_NAME = 52
# Compiled only when used, since that takes a part of `fma-cc`'s time that one can measure.
_IN_LINES, _IN_ONE_LINE = f"[{_CONTROLS}]", rf"[\t\n{_CONTROLS}]"


def _escape(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()


def printable(text: str) -> str:
    """Escape the control characters in a name or a line, in which a newline could forge a line."""
    return re.sub(_IN_ONE_LINE, _escape, text)


def printable_lines(text: str) -> str:
    """Escape the control characters in a text, other than tabs and newlines."""
    return re.sub(_IN_LINES, _escape, text)


def masked(line: str) -> str:
    """Replace each control character by one `?`, so that a caret below still lines up."""
    return re.sub(_IN_LINES, "?", line)


def shortened(name: str) -> str:
    """Cut the middle out of a long name, such as a mangled one, since its ends tell the most."""
    half = _MAX_NAME // 2 - 2
    return name if len(name) <= _MAX_NAME else f"{name[:half]}...{name[-half:]}"
