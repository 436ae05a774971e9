"""Mending Fortran: each term of a guilty statement's sums is divided by a volatile 1.

    gap = a * b + c * d   ->   gap = (a * b)/fma_one + (c * d)/fma_one

That keeps the term's value, kind and shape, and no FMA can span it. Parentheses alone do not
hold under Flang, or in gfortran's vector loops.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise

import tree_sitter_fortran
from tree_sitter import Node

from fma_tools.bisect import mending
from fma_tools.bisect.mending import (
    Edit,
    Mend,
    Unmendable,
    ancestors,
    bare,
    operator_of,
    overlaps,
    sides,
    text_of,
    walk,
)
from fma_tools.keep.lists import Place

_DECLARATION = b"integer, volatile :: fma_one = 1"
_PROCEDURES = ("program", "subroutine", "function", "module_procedure")
_OPENING = ("use_statement", "implicit_statement", "import_statement", "include_statement")
_STATEMENTS = ("assignment_statement", "subroutine_call", "print_statement", "write_statement")
_FIXED_WIDTH, _FREE_WIDTH = 72, 132
# Any other text past column 72 counts as code, as it does under -ffixed-line-length-132.
_NUMBERED_CARD = re.compile(rb".{71}(?: [\w ]{1,8}|.[\w ]{4}\d{4})")


class FortranFile:
    """One Fortran source file, in free or fixed form."""

    def __init__(self, path: str, data: bytes) -> None:
        self._data, self._lines = data, mending.line_starts(data)
        self._newline = mending.newline_of(data)
        self._is_fixed = path.lower().endswith((".f", ".for", ".ftn", ".f77"))
        view = _as_free_form(data) if self._is_fixed else data
        self._root = mending.parsed(tree_sitter_fortran.language(), view)
        self._types: dict[str, set[str]] = defaultdict(set)
        for node in walk(self._root):
            if node.type == "variable_declaration":
                type_ = _first_word(node).replace("class", "type")
                type_ = "complex" if re.match(r"(?i)double\s*complex", text_of(node)) else type_
                for declarator in node.children_by_field_name("declarator"):
                    self._types[_first_word(declarator)].add(type_)

    def mend(self, site: Place) -> Mend:
        start, end = self._lines[site.line - 1 : site.line + 1]
        edits: list[Edit] = []
        for node in walk(self._root, lambda node: _reaches(node, start, end)):
            if node.type == "ERROR" and node.start_byte >= start:
                raise Unmendable(mending.UNPARSED)
            if _is_statement(node) and not any(map(_is_statement, ancestors(node))):
                if node.has_error:
                    raise Unmendable(mending.UNPARSED)
                if found := list(self._rounded_terms(node)):
                    edits += [*found, *self._declaration(node)]
        if not edits:
            raise Unmendable(mending.NO_SUM)
        return Mend(edits)

    def _rounded_terms(self, statement: Node) -> Iterator[Edit]:
        for node in walk(statement):
            if node.type != "math_expression":
                continue
            types = [self._types_in(side) for side in sides(node)]
            if operator_of(node) == "*" and all("complex" in each for each in types):
                raise Unmendable(mending.COMPLEX)
            if operator_of(node) not in ("+", "-"):
                continue
            for term, its_types in zip(sides(node), types, strict=True):
                inner = bare(term)
                is_sum = inner.type == "math_expression" and operator_of(inner) in ("+", "-")
                is_done = inner.type == "number_literal" or text_of(term).endswith("/fma_one")
                if "type" in its_types:
                    raise Unmendable("a term is of a derived type, which may have no division")
                if not (is_sum or is_done or its_types == {"integer"}):
                    before, after = (b"(", b")") if term.type == "math_expression" else (b"", b"")
                    yield from mending.wrapped(term, before, after + b"/fma_one")

    def _types_in(self, term: Node) -> set[str]:
        """The declared types of the term's operands. An empty name stands for an unknown one."""
        types = set()
        for node in walk(term, lambda node: bool(node.parent and _is_arithmetic(node.parent))):
            if node.type == "number_literal":
                types.add("integer" if text_of(node).isdigit() else "real")
            elif not _is_arithmetic(node):
                name = node.named_children[0] if node.type == "call_expression" else node
                found = self._types.get(text_of(name).rpartition("%")[2].strip().lower(), set())
                types |= found if len(found) == 1 else {""}
        return types

    def _declaration(self, statement: Node) -> Iterator[Edit]:
        procedure = next((n for n in ancestors(statement) if n.type in _PROCEDURES), None)
        if procedure is None:
            raise Unmendable("it is not in a procedure that this file declares")
        own = [node for node in procedure.named_children if node.type != "internal_procedures"]
        # A main program needs no heading.
        last = own.pop(0) if own[0].type == f"{procedure.type}_statement" else None
        heading = last.children if last else []
        words = {text_of(node).lower() for node in heading if node.type == "procedure_qualifier"}
        if words & {"pure", "elemental", "simple"} and "impure" not in words:
            raise Unmendable("a pure or elemental procedure may have no volatile variable")
        if re.search(rb"(?i)default *\( *none", self._data[slice(*procedure.byte_range)]):
            raise Unmendable("OpenMP's default(none) would refuse a new variable")
        if any(text_of(node) == _DECLARATION.decode() for node in own):
            return
        for node in own:
            if node.type in (*_OPENING, "preproc_include") or (
                node.type.startswith("preproc") and any(n.type in _OPENING for n in walk(node))
            ):
                last = node
            elif not node.type.startswith(("comment", "parameter", "preproc")):
                break
        else:
            node = statement
        if last:
            last_byte = last.start_byte + len(text_of(last).rstrip()) - 1
            at = self._lines[bisect_right(self._lines, last_byte)]
        else:
            at = self._lines[bisect_right(self._lines, node.start_byte) - 1]
        if node.start_byte < at:
            raise Unmendable("there is no line of its own for a declaration")
        line = self._data[self._lines[bisect_right(self._lines, node.start_byte) - 1] :]
        indent = b" " * 6 if self._is_fixed else line[: len(line) - len(line.lstrip(b" \t"))]
        yield Edit(at, at, indent + _DECLARATION + self._newline, -len(self._data) - 1)

    def mended(self, edits: Collection[Edit]) -> bytes:
        by_line = defaultdict(list)
        for edit in mending.in_order(edits):
            by_line[bisect_right(self._lines, edit.start) - 1].append(edit)
        pieces = []
        for number, (start, end) in enumerate(pairwise(self._lines)):
            pieces += [edit.text for edit in by_line[number] if _DECLARATION in edit.text]
            inside = [edit for edit in by_line[number] if _DECLARATION not in edit.text]
            pieces.append(self._continued(start, end, inside) if inside else self._data[start:end])
        return b"".join(pieces)

    def _continued(self, start: int, end: int, edits: list[Edit]) -> bytes:
        """Return one line with its edits, continued on as many lines as the source form needs."""
        width, mark = (_FIXED_WIDTH, b"") if self._is_fixed else (_FREE_WIDTH - 2, b" &")
        lines, done = [b""], start

        def add(piece: bytes) -> None:
            if lines[-1].strip() and len((lines[-1] + piece.rstrip()).expandtabs(6)) > width:
                lines.append(b"     &")
            lines[-1] += piece

        for edit in edits:
            add(self._data[done : edit.start])
            add(edit.text)
            done = edit.start
        rest = self._data[done:end]
        if self._is_fixed and len(self._data[start:end].rstrip()) > width:
            # What stands past the last column must stay there, since compilers may ignore it.
            lines.append(b"     &".ljust(done - start) + rest)
        elif rest.lstrip().startswith((b"&", b"!")):
            lines[-1] += rest
        else:
            add(rest)
        return (mark + self._newline).join(lines)


def _as_free_form(data: bytes) -> bytes:
    """Convert fixed form to free form, with each byte of code at its old offset.

    Each statement comes out on one line.
    """
    view, last_end = bytearray(data), 0
    for start, end in pairwise(mending.line_starts(data)):
        line = data[start:end].rstrip()
        code = b"" if re.match(rb"[cC*]", line) else line
        code = code[:_FIXED_WIDTH] if _NUMBERED_CARD.fullmatch(code) else code
        mark = re.match(rb" {5}[^ 0\t]|\t[1-9]", code)
        if uncommented := re.match(rb"""(?:[^!'"]|'[^']*'|"[^"]*")*(?=!)""", code):
            code = code if mark and mark[0].endswith(b"!") else uncommented[0]
        view[start : start + len(line)] = code.ljust(len(line))
        if mark:
            view[last_end : start + mark.end()] = b" " * (start + mark.end() - last_end)
        if code.strip():
            last_end = start + len(code)
    return bytes(view)


def _first_word(node: Node) -> str:
    return re.split(r"\W", text_of(node).lower(), maxsplit=1)[0]


def _is_arithmetic(node: Node) -> bool:
    return node.type in ("math_expression", "unary_expression", "parenthesized_expression")


def _is_statement(node: Node) -> bool:
    return node.type in _STATEMENTS or node.type.endswith("_expression")


def _reaches(node: Node, start: int, end: int) -> bool:
    """Whether a node that is computed at run time overlaps the bytes from `start` to `end`.

    Flang puts a site at the start of its statement, so `if (...)` stands for what follows it.
    """
    parent = node.parent
    if parent and parent.type in ("if_statement", "where_statement", "forall_statement"):
        is_block = parent.named_children[-1].type.startswith("end_")
        node = node if is_block else parent
    is_constant = node.type in ("variable_declaration", "parameter_statement")
    return overlaps(node, start, end) and not is_constant
