"""What one C or C++ file tells of the types of its expressions, without its headers.

Scopes are ignored, so a name has a kind only if all of its declarations agree.
"""

import re
from collections import defaultdict
from enum import Enum, auto

from tree_sitter import Node

from fma_tools.bisect.mending import ancestors, bare, operator_of, part, sides, text_of, walk


class CType(Enum):
    """A class of types. Arithmetic on two of them gives the one that is listed first."""

    POINTER = auto()
    OBJECT = auto()
    COMPLEX = auto()
    ATOMIC = auto()
    FLOAT = auto()
    UNKNOWN = auto()
    INTEGER = auto()


_NAMES = {
    CType.ATOMIC: r"_Atomic|atomic",
    CType.COMPLEX: r"[cC]omplex",
    CType.OBJECT: r"<|\b(struct|class)\b",
    CType.FLOAT: r"\b(float|double)\b",
    CType.INTEGER: r"\b(int|long|short|char|unsigned|bool|s?size_t|ptrdiff_t|u?int\w+_t)\b",
}
_DECLARATIONS = ("declaration", "parameter_declaration", "field_declaration", "function_definition")
_INDIRECT = ("pointer_declarator", "array_declarator")


class Types:
    """The declarations of one file."""

    def __init__(self, root: Node) -> None:
        self._declared: dict[str, set[tuple[CType, int]]] = defaultdict(set)
        """This maps each name to its base types, each with its depth of pointers."""
        self._aliases: dict[str, CType] = {}
        for node in walk(root):
            if node.type in (*_DECLARATIONS, "type_definition"):
                self._declare(node)
        self._kinds: dict[Node, CType] = {}

    def _declare(self, node: Node) -> None:
        qualifiers = [child for child in node.children if child.type == "type_qualifier"]
        kind = self._named(" ".join(map(text_of, [*qualifiers, node.child_by_field_name("type")])))
        for declarator in node.children_by_field_name("declarator"):
            depth = 0
            while declarator.type.endswith("declarator") and declarator.named_children:
                depth += declarator.type in _INDIRECT
                inner = declarator.child_by_field_name("declarator")
                declarator = inner or declarator.named_children[-1]
            if node.type == "type_definition":
                self._aliases[text_of(declarator)] = CType.POINTER if depth else kind
            else:
                self._declared[text_of(declarator)].add((kind, depth))

    def _named(self, type_: str) -> CType:
        kinds = (kind for kind, pattern in _NAMES.items() if re.search(pattern, type_))
        return next(kinds, self._aliases.get(type_.rpartition(" ")[2], CType.UNKNOWN))

    def declares(self, name: str) -> bool:
        return name in self._declared

    def kind(self, node: Node) -> CType:
        if node not in self._kinds:
            # Operands come first, so that a long sum needs no deep recursion.
            for each in reversed(list(walk(node, lambda child: child not in self._kinds))):
                self._kinds[each] = self._kind(each)
        return self._kinds[node]

    def _kind(self, node: Node) -> CType:
        if (inner := bare(node)) != node:
            return self._kinds[inner]
        if node.type == "number_literal":
            is_float = re.search(r"\.|^[-+]?[\d']+e|^0x.*p", text_of(node).lower())
            return CType.FLOAT if is_float else CType.INTEGER
        if node.type == "cast_expression":
            type_ = text_of(part(node, "type"))
            return CType.POINTER if "*" in type_ else self._named(type_)
        if node.type in ("binary_expression", "assignment_expression"):
            if operator_of(node).rstrip("=") not in ("+", "-", "*", "/"):
                return CType.UNKNOWN if operator_of(node) == "=" else CType.INTEGER
            return min((self._kinds[side] for side in sides(node)), key=lambda kind: kind.value)
        if node.type in ("sizeof_expression", "char_literal"):
            return CType.INTEGER
        if node.type == "string_literal" or operator_of(node) == "&":
            return CType.POINTER
        return self._kind_of_variable(node)

    def _kind_of_variable(self, node: Node) -> CType:
        followed = 0
        while node.type in ("subscript_expression", "pointer_expression", "call_expression"):
            followed += node.type != "call_expression"
            node = node.named_children[0]
        node = node.child_by_field_name("field") or node
        kinds = {
            kind if depth == followed else CType.POINTER if depth > followed else CType.UNKNOWN
            for kind, depth in (() if node.child_count else self._declared.get(text_of(node), ()))
        }
        return kinds.pop() if len(kinds) == 1 else CType.UNKNOWN

    def is_complex_product(self, node: Node) -> bool:
        is_product = operator_of(node) in ("*", "*=") and node.type != "pointer_expression"
        return is_product and all(self.kind(side) == CType.COMPLEX for side in sides(node))

    def adds_floats(self, sum_: Node) -> bool:
        """Whether a sum may add floats.

        A sum of unknown types may, unless it could be a pointer and an offset.
        """
        if self.kind(sum_) != CType.UNKNOWN:
            return self.kind(sum_) not in (CType.INTEGER, CType.POINTER)
        user = next(node for node in ancestors(sum_) if node.type != "parenthesized_expression")
        if user.type == "binary_expression" and operator_of(user) in ("*", "/"):
            return True
        is_address = user.type.startswith(("pointer", "subscript", "field_expr", "argument_list"))
        return not is_address and CType.INTEGER not in map(self.kind, sides(sum_))

    def may_be_product(self, term: Node) -> bool:
        """Whether a term may be an unrounded product.

        A quotient counts, since a compiler makes a product of `x / 2`.
        """
        inner = bare(term)
        if inner.type == "binary_expression" and operator_of(inner) in ("+", "-"):
            return False
        is_done = inner.type == "call_expression" and text_of(inner).startswith("FMA_ROUNDED(")
        is_exact = inner.type == "number_literal" or is_done
        return not is_exact and self.kind(term) not in (CType.INTEGER, CType.POINTER)

    def only_accumulates(self, target: Node) -> bool:
        """Whether `target` is a local variable that is only given numbers, added to, and read."""
        blocks = [node for node in ancestors(target) if node.type == "compound_statement"]
        if target.type != "identifier" or not blocks:
            return False
        is_local = False
        for node in walk(blocks[-1]):
            if node.type != "identifier" or node.text != target.text or not (user := node.parent):
                continue
            is_local |= user.type in ("declaration", "init_declarator") and (
                node in user.children_by_field_name("declarator")
            )
            is_set = user.type == "init_declarator" or operator_of(user) in ("=", "*=", "/=")
            if is_set and node == user.named_children[0]:
                is_number = user.named_children[-1].type == "number_literal"
                if not is_number or operator_of(user) in ("*=", "/="):
                    return False
            elif user.type in ("pointer_expression", "argument_list", "reference_declarator"):
                return False
        return is_local
