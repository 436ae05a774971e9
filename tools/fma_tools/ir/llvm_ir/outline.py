"""A module's functions, found by searching its text, and how they are linked."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fma_dialect.graphs import reachable
from fma_tools.ir.llvm_ir.syntax import NAME, STRING, find_in_code, unquoted

# A pattern that starts with a literal is searched for fast, so the look-behind comes second.
_DEFINE = re.compile(r"define(?<![^\s})]define)[\s<{\[%]")
_OPENING = re.compile(r"\{[ \t]*+(?:;[^\n]*+|\r)?(?:\n|\Z)")
_INSTRUCTION = re.compile(rf"%{NAME}\s*+=|(?<![^\s{{:])(?:ret|br|unreachable)\b")
_CLOSING = re.compile(r"\n[ \t]*+\}")
_CALLEE = re.compile(rf"@({NAME})\s*\(")
_ATTRIBUTE_GROUP = re.compile(rf'attributes\s*(#\d+)\s*=\s*\{{((?>[^"{{}}]++|{STRING})*+)')
_ATTRIBUTE = re.compile(
    rf"({STRING})\s*=\s*({STRING})|[%@]?{STRING}|(#\d+)|(?<![^\s)])(strictfp|cold)\b"
)
_TRIPLE = re.compile(r'target\s+triple\s*=\s*"([^"\n]*)"')
_DATA_LAYOUT = re.compile(r'target\s+datalayout\s*=\s*"([^"\n]*)"')
_SYMBOL = re.compile(rf"@({NAME})(\s*+\()?")
_GLOBAL = re.compile(rf"^[ \t]*+@({NAME})\s*+=([^\n]*+)", re.MULTILINE)
_ALIAS = re.compile(r"[\w\s()]*?\b(?:alias|ifunc)\s")
# Only the optimiser writes these.
_OPTIMISED = ("local_unnamed_addr", " tail call ", "llvm.loop.isvectorized")


@dataclass(frozen=True, eq=False)
class FunctionText:
    """Where one function stands in the module's text."""

    text: str
    start: int
    body_start: int
    body_end: int
    """The body ends at the line of its closing brace.

    A body that is not on lines of its own ends at the next function.
    """
    is_closed: bool

    @property
    def header(self) -> str:
        return self.text[self.start : self.body_start]

    @property
    def body(self) -> str:
        return self.text[self.body_start : self.body_end]

    @cached_property
    def name(self) -> str:
        match = _CALLEE.search(self.text, self.start, self.body_end)
        return unquoted(match[1]) if match else ""


class Global(NamedTuple):
    """A variable or an alias whose definition names other symbols."""

    name: str
    is_alias: bool
    symbols: list[str]


class Outline:
    """What can be told of a module without reading its instructions."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.functions = list(_functions(text))

    @cached_property
    def triple(self) -> str:
        match = next(find_in_code(_TRIPLE, self.text), None)
        return match[1] if match else ""

    @cached_property
    def data_layout(self) -> str:
        match = next(find_in_code(_DATA_LAYOUT, self.text), None)
        return match[1] if match else ""

    @cached_property
    def is_optimised(self) -> bool:
        return any(sign in self.text for sign in _OPTIMISED)

    @cached_property
    def _attribute_groups(self) -> dict[str, str]:
        return {match[1]: match[2] for match in find_in_code(_ATTRIBUTE_GROUP, self.text)}

    def attributes(self, function: FunctionText) -> dict[str, str]:
        """Return a function's string attributes, and `strictfp` and `cold` if it has them."""
        found, texts = {}, [function.header]
        for index, text in enumerate(texts):
            for key, value, group, keyword in _ATTRIBUTE.findall(text):
                if key or keyword:
                    found[unquoted(key) or keyword] = unquoted(value)
                elif index == 0 and group:
                    texts.append(self._attribute_groups.get(group, ""))
        return found

    @cached_property
    def globals(self) -> list[Global]:
        return [
            Global(unquoted(name), _ALIAS.match(rest) is not None, symbols)
            for name, rest in _GLOBAL.findall(self.text)
            if "@" in rest and (symbols := symbols_in(rest))
        ]

    def with_neighbours(self, chosen: Iterable[FunctionText]) -> set[str]:
        """Return the chosen functions' names, and every symbol linked to them, however remotely.

        A value gets from one function to another only through a call or a global. So the passes
        decide on these functions as they would if all were read.
        """
        if not (names := [function.name for function in chosen]):
            return set()
        defined = {function.name for function in self.functions}
        defined.update(each.name for each in self.globals)
        links: dict[str, set[str]] = defaultdict(set)
        for each in self.globals:
            links[each.name].update(each.symbols)
        for function in self.functions:
            for name, is_called in set(_SYMBOL.findall(function.body)):
                # Two calls of one outside function have nothing in common.
                if not is_called or unquoted(name) in defined:
                    links[function.name].add(unquoted(name))
        for name, others in list(links.items()):
            for other in list(others):
                links[other].add(name)
        return set(reachable(names, links.__getitem__))


def symbols_in(code: str) -> list[str]:
    return [unquoted(match[1]) for match in find_in_code(_SYMBOL, code)]


def _is_header(text: str) -> bool:
    """Whether the text before an opening brace is only a function's header.

    After a body that starts on the header's line, a later brace may open something else.
    """
    return "\n" not in text or not any(find_in_code(_INSTRUCTION, text))


def _functions(text: str) -> Iterator[FunctionText]:
    starts = [match.start() for match in find_in_code(_DEFINE, text)]
    for start, limit in zip(starts, [*starts[1:], len(text)], strict=False):
        opening = _OPENING.search(text, start, limit)
        closing = opening and _CLOSING.search(text, opening.end() - 1, limit)
        if opening and closing and _is_header(text[start : opening.start()]):
            yield FunctionText(text, start, opening.end(), closing.start() + 1, is_closed=True)
        else:
            yield FunctionText(text, start, start, limit, is_closed=False)
