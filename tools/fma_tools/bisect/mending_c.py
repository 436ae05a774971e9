"""Mending C and C++: each term of a guilty statement's sums goes into `FMA_ROUNDED`."""

import codecs
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

import tree_sitter_c
import tree_sitter_cpp
from tree_sitter import Node

from fma_tools.bisect import mending
from fma_tools.bisect.c_types import CType, Types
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

# Before C23, C cannot name the type of an expression, which a volatile copy of it would need.
# A string holds the 1, since an inline function may use no static variable.
_FOR_C = """\
/* Dividing by a volatile 1 keeps the value and the type, and no FMA can span it. */
#define FMA_ROUNDED(x) ((x) / *(const volatile char *)"\\1")
"""
# Each name has a prefix, since the file may have a macro such as `T`.
_FOR_CPP = """\
/* No FMA can span a volatile copy. An object of a class goes through as it is. */
extern "C++" {
template <class FmaT> FmaT fma_stored(FmaT fma_x) { volatile FmaT fma_y = fma_x; return fma_y; }
#if __cplusplus >= 201103L
template <class FmaT> constexpr FmaT fma_rounded(FmaT fma_x, long) {
  return __builtin_is_constant_evaluated() ? fma_x : fma_stored(fma_x);
}
template <class FmaT, class = int FmaT::*>
constexpr const FmaT &fma_rounded(const FmaT &fma_x, int) { return fma_x; }
#else
template <class FmaT> FmaT fma_rounded(FmaT fma_x, ...) { return fma_stored(fma_x); }
template <class FmaT> const FmaT &fma_rounded(const FmaT &fma_x, int FmaT::*) { return fma_x; }
#endif
}
#define FMA_ROUNDED(x) ::fma_rounded((x), 0)
"""
_FOR_BOTH = f"#ifdef __cplusplus\n{_FOR_CPP}#else\n{_FOR_C}#endif\n"
_CPP_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".C", ".hh", ".hpp", ".hxx", ".ipp", ".tpp", ".tcc")
_STATEMENTS = ("expression_statement", "return_statement", "declaration", "field_initializer")
_CONSTANT = ("template_argument_list", "array_declarator", "sizeof_expression", "decltype")
_OPENING = ("comment", "preproc_include", "preproc_def", "preproc_call")
_HAS_EFFECTS = ("update_expression", "assignment_expression")
_IN_A_MACRO = "it is in the macro {}"


class CFile:
    """One source file or header in C or C++."""

    def __init__(self, path: str, data: bytes) -> None:
        self._data, self._suffix = data, os.path.splitext(path)[1]
        self._lines = mending.line_starts(data)
        grammar = tree_sitter_c if self._suffix == ".c" else tree_sitter_cpp
        self._root = mending.parsed(grammar.language(), _with_complex_as_one_word(data))
        self._types = Types(self._root)

    def mend(self, site: Place) -> Mend:
        start, end = self._lines[site.line - 1 : site.line + 1]
        at = start + site.column - 1 if site.column else None
        statements = list(self._statements(start, end))
        if any(each.has_error or each.type == "ERROR" for each in statements):
            raise Unmendable(mending.UNPARSED)
        nodes = [node for each in statements for node in walk(each, _is_computed_with_parent)]
        if any(self._types.is_complex_product(node) for node in nodes):
            raise Unmendable(mending.COMPLEX)
        sums = [node for node in nodes if _is_sum(node)]
        edits = [edit for node in sums for edit in self._rounded_terms(node, at)]
        macro = self._macro_with_a_sum(nodes, at)
        if not edits or (macro and not self._has_sum_in_arguments(macro, sums)):
            raise Unmendable(_IN_A_MACRO.format(text_of(macro)) if macro else mending.NO_SUM)
        if macro:
            return Mend(edits, f"only the arguments of the macro {text_of(macro)} are mended")
        if any(map(self._leaves_a_product, sums)):
            return Mend(edits, "the left side may hold a product, and cannot be read twice")
        return Mend(edits)

    def mended(self, edits: Collection[Edit]) -> bytes:
        if b"#define FMA_ROUNDED(" in self._data:
            return mending.applied(self._data, edits)
        body = _FOR_CPP if self._suffix in _CPP_SUFFIXES else _FOR_BOTH
        text = f"#ifndef FMA_ROUNDED\n{_FOR_C if self._suffix == '.c' else body}#endif\n"
        at = self._after_opening()
        text = f"\n{text}" if self._data[:at].endswith(b"\n") else f"{text}\n"
        definition = text.encode().replace(b"\n", mending.newline_of(self._data))
        return mending.applied(self._data, [*edits, Edit(at, at, definition)])

    def _after_opening(self) -> int:
        """Return the offset at which to define `FMA_ROUNDED`.

        The first includes stay first, as a precompiled header needs, and an include guard stays
        outermost.
        """
        nodes = self._root.named_children
        code = [node for node in nodes if node.type != "comment"]
        if len(code) == 1 and re.match(r"#\s*ifndef\s+(\w+)\s+#\s*define\s+\1\b", text_of(code[0])):
            nodes = code[0].named_children[1:]
        at = len(codecs.BOM_UTF8) if self._data.startswith(codecs.BOM_UTF8) else 0
        for node in nodes:
            if node.type not in _OPENING:
                break
            if node.type != "comment" and self._data[: node.end_byte].endswith(b"\n"):
                at = node.end_byte
        return at

    def _statements(self, start: int, end: int) -> Iterator[Node]:
        """The statements and conditions that reach into a line, without the blocks in them."""
        for node in walk(self._root, lambda node: overlaps(node, start, end)):
            if node.type == "ERROR" and node.start_byte >= start:
                # A macro such as EXPORT before a function's type does no harm.
                yield from [node] if re.search(r"[-+#]", text_of(node)) else []
            elif _is_statement(node) and not (node.parent and _is_statement(node.parent)):
                blocks = (n for n in walk(node) if n.type == "compound_statement")
                if not any(n.start_byte < start and end < n.end_byte for n in blocks):
                    yield from [node] if self._runs(node) else []

    def _runs(self, statement: Node) -> bool:
        """Whether a statement is computed at run time, and so may be mended.

        A case label, and in C the initialiser of a static variable, must stay constant.
        """
        around = [statement, *ancestors(statement)]
        if around[1].type in ("case_statement", *_CONSTANT) and "expression" in statement.type:
            return statement.type == "expression_statement"
        if self._suffix in _CPP_SUFFIXES:
            return True
        is_static = any(
            text_of(child) == "static"
            for node in around
            if node.type == "declaration"
            for child in node.children
        )
        return not is_static and any(node.type == "compound_statement" for node in around)

    def _rounded_terms(self, node: Node, at: int | None) -> Iterator[Edit]:
        sign, (left, right) = mending.part(node, "operator"), sides(node)
        is_named = sign.start_byte == at
        is_float = is_named or self._types.adds_floats(node)
        if not is_named and self._types.kind(node) in (CType.INTEGER, CType.POINTER):
            return
        terms = [
            term
            for term in (left, right)
            if (is_float or operator_of(bare(term)) == "*") and self._types.may_be_product(term)
        ]
        if node.type == "assignment_expression" and left in terms:
            terms.remove(left)
            if self._may_read_twice(left) and not self._types.only_accumulates(left):
                target = self._data[left.start_byte : left.end_byte]
                spelled_out = b"= FMA_ROUNDED(%b) %b" % (target, text_of(sign)[0].encode())
                yield Edit(sign.start_byte, sign.end_byte, spelled_out)
                if right not in terms and right.type not in ("number_literal", "identifier"):
                    yield from mending.wrapped(right, b"(", b")")
        for term in terms:
            self._check_whole(term)
            # The preprocessor would split an argument at a comma in angle brackets or braces.
            lists = ("template_argument_list", "initializer_list")
            pairs = 1 + any(n.type in lists and "," in text_of(n) for n in walk(term))
            yield from mending.wrapped(term, b"FMA_ROUNDED" + b"(" * pairs, b")" * pairs)

    def _leaves_a_product(self, sum_: Node) -> bool:
        """Whether the `x` of an `x += y` stays unrounded, though it seems to hold a product."""
        left, right = sides(sum_)
        if sum_.type != "assignment_expression" or self._may_read_twice(left):
            return False
        blocks = [node for node in ancestors(sum_) if node.type == "compound_statement"]
        is_set = any(
            operator_of(node) in ("=", "*=", "/=") and node.named_children[0].text == left.text
            for node in walk(blocks[-1] if blocks else sum_)
        )
        return self._types.may_be_product(left) and (is_set or operator_of(bare(right)) != "*")

    def _may_read_twice(self, target: Node) -> bool:
        """Whether `x += y` may become `x = x + y`."""
        statement = next((n for n in ancestors(target) if n.type in _STATEMENTS), target)
        if re.match(r"#\s*pragma\s+(omp|acc)\s+atomic", text_of(statement.prev_named_sibling)):
            return False
        has_effects = any(n.type in (*_HAS_EFFECTS, "call_expression") for n in walk(target))
        return not has_effects and self._types.kind(target) not in (CType.ATOMIC, CType.OBJECT)

    def _check_whole(self, term: Node) -> None:
        """Raise `Unmendable` if the term may be only a part of a cast or of a macro's sum.

        Without the headers, the parser can take such text for a term.
        """
        last = term
        while last.type in ("binary_expression", "unary_expression"):
            last = last.named_children[-1]
        is_cast = last.type == "parenthesized_expression" and bare(last).type == "identifier"
        if is_cast and not self._types.declares(text_of(bare(last))):
            raise Unmendable(f"{text_of(last)} may be a cast or a variable")
        for node in walk(term, lambda node: node.type != "argument_list"):
            for body in self._macros.get(text_of(node), ()) if node.type == "identifier" else ():
                while (shorter := re.sub(r"\([^()]*\)", "x", body)) != body:
                    body = shorter
                if _has_sign_of_a_sum(body):
                    raise Unmendable(f"the macro {text_of(node)} has a sum without parentheses")

    @cached_property
    def _macros(self) -> dict[str, list[str]]:
        bodies = defaultdict(list)
        for node in walk(self._root):
            if node.type in ("preproc_def", "preproc_function_def"):
                name, body = (text_of(node.child_by_field_name(f)) for f in ("name", "value"))
                bodies[name].append(body)
        return dict(bodies)

    def _macro_with_a_sum(self, nodes: list[Node], at: int | None) -> Node | None:
        """Return the name of the macro that may hold the site, if there is one.

        Compilers put a site in a macro at the macro's name. A name that this file does not define
        is taken for a header's macro if it is in capitals.
        """
        for node in nodes:
            if node.type == "identifier" and at in (None, node.start_byte):
                name = text_of(node)
                is_call = text_of(node.next_sibling).startswith("(")
                if name in self._macros:
                    if any(map(_has_sign_of_a_sum, self._macros[name])) and name != "FMA_ROUNDED":
                        return node
                elif name.isupper() and (is_call or at) and not self._types.declares(name):
                    return node
        return None

    def _has_sum_in_arguments(self, macro: Node, sums: list[Node]) -> bool:
        arguments = macro.next_named_sibling
        if arguments is None or arguments.type != "argument_list":
            return False
        return any(arguments in ancestors(node) for node in sums)


def _with_complex_as_one_word(data: bytes) -> bytes:
    """Rewrite `double complex` as `double_complex`, which the grammars take for a type's name."""
    real, complex_ = rb"(?:long +double|double|float)", rb"(?:_Complex|complex)"
    either_order = rb"\b(?:%b +%b|%b +%b)\b" % (real, complex_, complex_, real)
    return re.sub(either_order, lambda match: match[0].replace(b" ", b"_"), data)


def _has_sign_of_a_sum(body: str) -> bool:
    return bool(re.search(r"[\w)\]](?<!\d[eE])\s*[-+](?![-+>])", body))


def _is_statement(node: Node) -> bool:
    return node.type in _STATEMENTS or node.type.endswith("_expression")


def _is_sum(node: Node) -> bool:
    is_infix = node.type in ("binary_expression", "assignment_expression")
    return is_infix and operator_of(node) in ("+", "-", "+=", "-=")


def _is_computed_with_parent(node: Node) -> bool:
    return node.type not in (*_CONSTANT, "compound_statement")
