"""Where the fields and elements of LLVM's types lie, in the text of the dialect or of LLVM IR."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from xdsl.ir import Operation

from fma_dialect.ir import symbol_name

_TOKEN = re.compile(r'%?"[^"]*"|\d+\s*x|<\{|\}>|[%!]?[-\w.$]+|\S')
_FLOATS = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
_WIDE_FLOATS = {"x86_fp80": "f80", "fp128": "f128", "ppc_fp128": "f128"}
_NUMBER = re.compile(r"b?([if])([1-9]\d{0,6})")
_RULE = re.compile(r"(p|[ifv]\d+)(\d*):(\d+)(?::(\d+))?.*")
_DLTI_ENTRY = re.compile(r"(?:!llvm\.(p)tr(?:<(\d+)>)?|\b([if]\d+))\s*[=,]\s*dense<\[?([\d, ]+)")
_CLOSING = (")", "}", "}>")
_MAX_DEPTH = 64
_Index = TypeVar("_Index")


class UnknownType(Exception):
    """A type whose size cannot be told from its text."""


class TypeLayout(NamedTuple):
    """The size and alignment of a type, in bytes and with padding.

    An array or a vector also has an `element`, and a struct has `fields`.
    """

    size: int
    alignment: int
    element: "TypeLayout | None" = None
    fields: tuple[tuple[int, "TypeLayout"], ...] = ()
    length: int = 0
    name: str = ""
    """The name is `ptr`, `vector`, or a number's type as MLIR writes it."""

    def parts(self) -> Iterator[tuple[int, "TypeLayout"]]:
        """Each field or element, with its offset."""
        if self.element is None:
            return iter(self.fields)
        return ((index * self.element.size, self.element) for index in range(self.length))

    def steps(self, indices: Sequence[_Index | int]) -> Iterator[tuple[_Index | int, int]]:
        """Yield the terms that a `getelementptr` adds to an address, each as index and stride."""
        layout = TypeLayout(0, 1, element=self)
        for index in indices:
            if layout.element is not None:
                layout = layout.element
                yield index, layout.size
            elif isinstance(index, int) and index in range(len(layout.fields)):
                offset, layout = layout.fields[index]
                yield offset, 1
            else:
                raise UnknownType


class Image(NamedTuple):
    """The bytes that a global starts with."""

    size: int
    data: bytes
    """The contents, which repeat if they are shorter than `size`."""
    addresses: Mapping[int, tuple[str, int]]
    """The pointers that are not null, by their offset.

    Each is a symbol and an offset into it. The name is empty where the symbol is not known.
    """


class GlobalValue(NamedTuple):
    """What is known of a global."""

    image: Image | None = None
    """The first contents, given only for a constant or a variable that no other module can name."""
    is_constant: bool = False


class DataLayout:
    """The rules of a module's `datalayout`. The default is that of a usual 64-bit machine."""

    def __init__(self, named_types: Mapping[str, str], rules: str = "") -> None:
        self._named_types = named_types
        self.is_big_endian = "E" in rules.split("-")
        self._pointers = {0: TypeLayout(8, 8, name="ptr")}
        """The layout of a pointer in each address space."""
        self._alignments = {"i64": 4} if rules else {"i128": 16}
        for match in filter(None, map(_RULE.fullmatch, rules.split("-"))):
            first, second = (max(int(bits or 0) // 8, 1) for bits in match.group(3, 4))
            if match[1] == "p":
                self._pointers[int(match[2] or 0)] = TypeLayout(first, second, name="ptr")
            else:
                self._alignments[match[1]] = first
        self._alignments.setdefault("i128", self._alignments.get("i64", 8))
        self.pointer_size = self._pointers[0].size
        self._known: dict[str, TypeLayout] = {}
        self._depth = 0

    def of(self, text: str) -> TypeLayout:
        if text not in self._known:
            tokens = _TOKEN.findall(text.replace("!llvm.", ""))[::-1]
            self._depth += 1
            try:
                if self._depth > _MAX_DEPTH:
                    raise UnknownType
                self._known[text] = self._type(tokens)
            except IndexError:
                raise UnknownType from None
            finally:
                self._depth -= 1
        return self._known[text]

    def _type(self, tokens: list[str]) -> TypeLayout:
        layout = self._plain_type(tokens)
        while tokens and tokens[-1] == "*":
            tokens.pop()
            layout = self._pointers[0]
        return layout

    def _plain_type(self, tokens: list[str]) -> TypeLayout:
        token = tokens.pop()
        if token in ("array", "vector"):
            token = "[" if (token, tokens.pop()) == ("array", "<") else "<"
        if token in ("[", "<"):
            count = re.fullmatch(r"(\d+)\s*x", tokens.pop())
            if count is None:
                raise UnknownType
            element, _ = self._type(tokens), tokens.pop()
            length = int(count[1])
            array = TypeLayout(length * element.size, element.alignment, element, length=length)
            if token == "[":
                return array
            vector = self._padded(f"v{8 * array.size}", array.size)
            return vector._replace(element=element, length=length, name="vector")
        if token == "struct":
            is_packed = False
            while (token := tokens.pop()) != "(":
                is_packed |= token == "packed"
            layout, _ = _struct(self._fields(tokens), is_packed), tokens.pop()
            return layout
        if token in ("{", "<{"):
            return _struct(self._fields(tokens), token == "<{")
        if token in self._named_types:
            return self.of(self._named_types[token])
        if token == "ptr":
            space = "0"
            if tokens[-1:] in (["addrspace"], ["<"]):
                if tokens.pop() == "addrspace":
                    tokens.pop()
                space, _ = tokens.pop(), tokens.pop()
            return self._pointers.get(int(space) if space.isdecimal() else 0, self._pointers[0])
        name = (_FLOATS | _WIDE_FLOATS).get(token, token)
        if (number := _NUMBER.fullmatch(name)) is None:
            raise UnknownType
        return self._padded(number[1] + number[2], -(-int(number[2]) // 8))._replace(name=name)

    def _padded(self, rule: str, size: int) -> TypeLayout:
        """Lay out `size` bytes. Where no rule gives an alignment, it is the next power of two."""
        alignment = self._alignments.get(rule) or 1 << max(size - 1, 0).bit_length()
        return TypeLayout(size + -size % alignment, alignment)

    def _fields(self, tokens: list[str]) -> Iterator[TypeLayout]:
        while tokens[-1] not in _CLOSING:
            if tokens[-1] == ",":
                tokens.pop()
            yield self._type(tokens)
        tokens.pop()


def _struct(members: Iterator[TypeLayout], is_packed: bool) -> TypeLayout:
    size, alignment, fields = 0, 1, []
    for member in members:
        own = 1 if is_packed else member.alignment
        fields.append((size + -size % own, member))
        size, alignment = fields[-1][0] + member.size, max(alignment, own)
    return TypeLayout(size + -size % alignment, alignment, None, tuple(fields))


def rules_of(module: Operation) -> str:
    """Return the module's data layout as LLVM writes it, even from a `dlti.dl_spec`."""
    if rules := symbol_name(module, "llvm.data_layout"):
        return rules
    spec = str(module.attributes.get("dlti.dl_spec", ""))
    found = ["E"] * ('"big"' in spec)
    for pointer, space, number, values in _DLTI_ENTRY.findall(spec):
        bits = re.findall(r"\d+", values) * 2
        found.append(":".join([number or pointer + space, *bits[:2]]))
    return "-".join(found)
