"""Guessing what an op of a dialect without a table does. That is good enough for a remark."""

import re
from functools import cache

from xdsl.ir import Operation

from fma_dialect.ir import op_name
from fma_dialect.vocabulary import description_of, is_built_in, meaning_of
from fma_dialect.vocabulary.kinds import Kind
from fma_dialect.vocabulary.signatures import SIGNATURES

_NAMES = {
    Kind.MUL: r"(f?mul|multiply)(\.\w+)?",
    Kind.ADD: r"(f?add|f?sub|subtract)(\.\w+)?",
    Kind.NEG: r"f?neg|f?negate|fpext",
}
_VARIADIC = {"variadic_sum": Kind.ADD, "variadic_product": Kind.MUL}
_DESCRIBED = {Kind.MUL: Kind.MUL, Kind.ADD: Kind.ADD, Kind.SUB: Kind.ADD, Kind.NEG: Kind.NEG}


def guessed_kind(op: Operation) -> Kind | None:
    """Return `MUL`, `ADD` or `NEG` if `op` looks like one but the passes do not treat it so."""
    kind, function, _, _ = meaning_of(op)
    if kind is not Kind.OPAQUE:
        return _VARIADIC.get(function) if len(op.operands) > 1 else None
    if described := description_of(op):  # Its types are not those of the upstream op.
        return _DESCRIBED.get(described.computation.kind)
    return _guess(op_name(op))


def lacks_only_a_description(op: Operation) -> bool:
    """Whether describing this multiply or add would make the passes take it for one."""
    binary = SIGNATURES["arith.addf"]
    is_plain = binary.has_counts_of(op) and binary.fits(tuple(op.operands), op.results)
    return is_plain and not is_built_in(op_name(op))


@cache
def _guess(name: str) -> Kind | None:
    patterns = ((kind, rf"\w+\.(aten\.)?({short})") for kind, short in _NAMES.items())
    return next((kind for kind, each in patterns if re.fullmatch(each, name, re.IGNORECASE)), None)
