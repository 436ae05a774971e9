"""Guessing what an op of a dialect without a table does. That is good enough for a remark."""

import re
from functools import cache

from xdsl.ir import Operation

from fma_dialect.ir import op_name
from fma_dialect.vocabulary.kinds import Kind

_NAMES = {
    Kind.MUL: r"(f?mul|multiply)(\.\w+)?",
    Kind.ADD: r"(f?add|f?sub|subtract)(\.\w+)?",
    Kind.NEG: r"f?neg|f?negate|fpext",
}


def guessed_kind(op: Operation) -> Kind | None:
    return _guess(op_name(op))


@cache
def _guess(name: str) -> Kind | None:
    patterns = ((kind, rf"\w+\.(aten\.)?({short})") for kind, short in _NAMES.items())
    return next((kind for kind, each in patterns if re.fullmatch(each, name, re.IGNORECASE)), None)
