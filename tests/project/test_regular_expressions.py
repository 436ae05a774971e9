"""Our regular expressions mean the same on every Python that we support.

In Python 3.11.2, which Debian 12 ships, a possessive repeat such as `(?:ab?c)*+` can keep the
characters that its last, failed round consumed. An atomic group gives them back, so the source
writes `(?>ab?c)*+`.
"""

import importlib
import re
from re import _parser

import pytest

from support import ROOT

POSSESSIVE_GROUP = re.compile(r"[)}][*+?]\+")
ONE_STEP = {"ANY", "IN", "LITERAL", "NOT_LITERAL", "ATOMIC_GROUP"}


def unsafe_repeats(node):
    """Count the possessive repeats whose body is neither one character nor an atomic group."""
    if not isinstance(node, tuple | list | _parser.SubPattern):
        return 0
    is_unsafe = False
    if isinstance(node, tuple) and node[0] is _parser.POSSESSIVE_REPEAT:
        body = node[1][2]
        is_unsafe = len(body) != 1 or body[0][0].name not in ONE_STEP
    return is_unsafe + sum(map(unsafe_repeats, node))


def modules_with_possessive_groups():
    for package in ("fma_dialect", "passes/fma_passes", "tools/fma_tools"):
        for path in sorted((ROOT / package).rglob("*.py")):
            if POSSESSIVE_GROUP.search(path.read_text(encoding="utf-8")):
                yield ".".join(path.relative_to((ROOT / package).parent).with_suffix("").parts)


@pytest.mark.parametrize("module", list(modules_with_possessive_groups()))
def test_a_group_under_a_possessive_repeat_is_atomic(module):
    trees = {
        name: _parser.parse(getattr(value, "pattern", value))
        for name, value in vars(importlib.import_module(module)).items()
        if isinstance(value, re.Pattern)
        or (isinstance(value, str) and POSSESSIVE_GROUP.search(value))
    }
    assert trees, "Give the pattern a name in its module, so that this test sees it."
    assert [name for name, tree in trees.items() if unsafe_repeats(tree)] == []
