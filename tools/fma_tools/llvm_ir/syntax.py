"""LLVM IR's lines, fields and tokens. Whatever stands in brackets is one token."""

import os
import re
from typing import NamedTuple

from fma_tools.text.files import encode

STRING = r'"[^"\n]*+"'
NAME = rf"(?:[-\w$.]++|{STRING})"
FLOAT_TYPE = r"(?:half|bfloat|float|double|x86_fp80|fp128)"
FLAG_NAMES = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "fast")
LOCAL = re.compile(rf"{STRING}|(%{NAME})")
"""It matches strings too, so that a name in one is passed over."""

_MAX_DEPTH = 12
_PLAIN = r'[^\[\](){}<>";'
_GROUP = "(?!)"
for _ in range(_MAX_DEPTH):
    _GROUP = rf"[\[({{<](?:{_PLAIN}]++|{STRING}|;[^\n]*+|{_GROUP})*+[\])}}>]"

_TOKEN = re.compile(rf"[%@!#]?+(?:[-+\w$.]++|{STRING})|{_GROUP}|\S")
# An invoke, a callbr and a landingpad run on, and a switch has its cases in brackets.
_RUNS_ON = r"\n(?=[ \t]++(?:to label |catch |filter |cleanup\s*[\n,;]))"
_STATEMENT = re.compile(rf"((?:{_PLAIN}\n]++|{STRING}|{_GROUP}|{_RUNS_ON})*+)(?:;[^\n]*+)?\n")
_COMMENT = re.compile(rf"({STRING})|;[^\n]*+")
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2})|\\(\\)")


class Unfollowable(Exception):
    """Syntax that the reader does not know, which may still be valid."""

    offset: int | None = None


class Statement(NamedTuple):
    start: int
    end: int
    code: str
    """Without comments."""


def statements(text: str, start: int, end: int) -> list[Statement]:
    """Each instruction, label, comment or blank line of a body."""
    found = []
    while start < end:
        if (match := _STATEMENT.match(text, start, end)) is None:
            error = Unfollowable("brackets or quotes do not match, or are nested too deeply")
            error.offset = start
            raise error
        found.append(Statement(start, match.end(), without_comments(match[1]).strip()))
        start = match.end()
    return found


def without_comments(text: str) -> str:
    return _COMMENT.sub(r"\1", text) if ";" in text else text


def fields(code: str) -> list[list[str]]:
    """The tokens between each two commas."""
    found: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ",":
            found.append([])
        else:
            found[-1].append(token)
    return found if found != [[]] else []


def inside(group: str) -> list[list[str]]:
    return fields(group[1:-1])


def unquoted(name: str) -> str:
    """What a name or a string stands for."""
    if not name.startswith('"'):
        return name
    data = _ESCAPE.sub(lambda match: match[2] or bytes([int(match[1], 16)]), encode(name[1:-1]))
    return os.fsdecode(data)
