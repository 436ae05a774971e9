"""How a keep list reads a source file: its lines, their anchors, and their statements."""

import os

import pytest

from fma_tools.keep.anchors import Anchor, anchor_of, source_file
from fma_tools.keep.statements import statements_by_line


@pytest.mark.parametrize(
    ("line", "anchor"),
    [
        (0, None),
        (1, Anchor("s += a*b;", copy=1, copies=2)),
        (2, Anchor("t = s;", copy=1, copies=1)),
        (3, Anchor("  s += a * b;", copy=2, copies=2)),
        (4, None),
    ],
)
def test_an_anchor_says_which_of_the_equal_lines_it_is(line, anchor, tmp_path):
    (path := tmp_path / "a.c").write_text("s += a*b;\nt = s;\n  s += a * b;")
    assert anchor_of(str(path), line) == anchor


@pytest.mark.parametrize(
    ("edited", "time"), [("a*b - c", 2), ("a*b + c + d", 1)], ids=["same size", "same time"]
)
def test_an_edited_file_is_read_again(edited, time, tmp_path):
    path = tmp_path / "a.c"
    for text, seconds in (("a*b + c", 1), (edited, time)):
        path.write_text(text)
        os.utime(path, (seconds, seconds))
        assert source_file(str(path)).line(1) == text


def test_a_semicolon_in_parentheses_ends_no_statement():
    statements = statements_by_line("a.c", "for (s = 0;\n  s < 1;\n  s += a * b) {\n  t = s;\n}\n")
    assert [statements[line].lines for line in (1, 3, 4)] == [range(1, 4), range(1, 4), range(4, 5)]
