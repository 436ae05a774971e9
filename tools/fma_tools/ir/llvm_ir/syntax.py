"""LLVM IR's lines, fields and tokens. Whatever stands in brackets is one token."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from fma_tools.text.encoding import encode

STRING = r'"[^"\n]*+"'
NAME = rf"(?:[-\w$.]++|{STRING})"
FLAG_NAMES = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "fast")
LOCAL = re.compile(rf"{STRING}|(%{NAME})")
"""This matches a local name. It matches strings too, so that a name in one is passed over."""

_MAX_DEPTH = 12
_PLAIN = r'[^\[\](){}<>";'
_GROUP = "(?!)"
for _ in range(_MAX_DEPTH):
    _GROUP = rf"[\[({{<](?>{_PLAIN}]++|{STRING}|;[^\n]*+|{_GROUP})*+[\])}}>]"

_TOKEN = re.compile(rf"[%@!#]?+(?:[-+\w$.]++|{STRING})|{_GROUP}|\S")
# An invoke, a callbr and a landingpad run on, and a switch has its cases in brackets.
_RUNS_ON = r"(?:;[^\n]*+)?\n(?=[ \t]*+(?:to|unwind|catch|filter|cleanup)[\s,;])"
_LINE = rf"(?>{_PLAIN}\n]++|{STRING}|{_GROUP}|{_RUNS_ON})*+"
_STATEMENT = re.compile(rf"[ \t]*+{NAME}:(?=[ \t]*+[^\s;])|{_LINE}(?:;[^\n]*+)?\n")
_NOT_CODE = re.compile(r'"[^"\n]*+"?|;[^\n]*+')
_QUOTED_NAME = re.compile(rf"([%@])({STRING})|\A({STRING})(?=:)|{STRING}")
_BARE_NAME = re.compile(r"[-a-zA-Z$._][-\w$.]*+", re.ASCII)
_TO_ESCAPE = re.compile(rb'[^ -~]|["\\]')
_COMMENT = re.compile(rf"({STRING})|;[^\n]*+")
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2})|\\(\\)")


class UnsupportedSyntax(Exception):
    """Syntax that the reader does not know, which may still be valid."""

    offset: int | None = None


class Statement(NamedTuple):
    """An instruction, a label, a comment or a blank line, and where it stands."""

    start: int
    end: int
    code: str
    """The code has no comments, and its names are spelled as LLVM would print them."""


def statements(text: str, start: int, end: int) -> list[Statement]:
    """Each instruction, label, comment or blank line of a body."""
    found = []
    while start < end:
        if (match := _STATEMENT.match(text, start, end)) is None:
            error = UnsupportedSyntax("brackets or quotes do not match, or are nested too deeply")
            error.offset = start
            raise error
        found.append(Statement(start, match.end(), code_of(match[0])))
        start = match.end()
    return found


def code_of(text: str) -> str:
    code = (_COMMENT.sub(r"\1", text) if ";" in text else text).strip()
    return with_plain_names(code) if '"' in code else code


def with_plain_names(code: str) -> str:
    """Give each name in the code one spelling, since `%"a"` and `%a` are one value."""
    return _QUOTED_NAME.sub(_plain_name, code)


def _plain_name(match: re.Match[str]) -> str:
    if not (quoted := match[2] or match[3]):
        return match[0]
    name = _TO_ESCAPE.sub(lambda byte: b"\\%02X" % byte[0][0], bytes_of(quoted)).decode()
    return (match[1] or "") + (name if _BARE_NAME.fullmatch(name) else f'"{name}"')


def find_in_code(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """The matches that start outside strings and comments. Only their lines are scanned."""
    position = 0
    while match := pattern.search(text, position):
        position = max(position, text.rfind("\n", position, match.start()))
        while skipped := _NOT_CODE.search(text, position, match.start()):
            whole = _NOT_CODE.match(text, skipped.start())
            position = (whole or skipped).end()
        if position <= match.start():
            yield match
            position = match.end()


def fields(code: str) -> list[list[str]]:
    """Split code at its commas, and return the tokens of each part."""
    found: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ",":
            found.append([])
        else:
            found[-1].append(token)
    return found if found != [[]] else []


def inside(group: str) -> list[list[str]]:
    return fields(group[1:-1])


def members(constant: str) -> list[list[str]]:
    """The typed fields of a struct, an array or a vector."""
    return inside(constant[1:-1] if constant.startswith("<{") else constant)


def unquoted(name: str) -> str:
    """What a name or a string stands for."""
    return os.fsdecode(bytes_of(name)) if name.startswith('"') else name


def bytes_of(string: str) -> bytes:
    return _ESCAPE.sub(lambda match: match[2] or bytes([int(match[1], 16)]), encode(string[1:-1]))
