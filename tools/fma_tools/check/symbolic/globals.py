"""What a module's symbols stand for, and what its constants hold."""

import math
import re
import struct
from collections.abc import Callable, Hashable, Iterator, Mapping
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr, StringAttr
from xdsl.ir import Attribute, Operation, SSAValue

from fma_dialect.graphs import reachable
from fma_dialect.ir import symbol_name, walk
from fma_dialect.vocabulary import Kind, computation_of, global_name, is_function, kind_of
from fma_dialect.vocabulary.data_layout import GlobalValue, Image
from fma_tools.check.numerics.formats import Format
from fma_tools.check.symbolic.values import byte_size, scalar_type, shape_of

_RESOURCE = re.compile(r'dense_resource<\s*"?([^>"]+)"?\s*>')
_HEX_BYTES = re.compile(r"0x(?>[0-9a-fA-F]{2})*+")
_ALIGNMENT_BYTES = 4
_MAX_ALIASES = 8


class _Use(Enum):
    READ, WRITTEN, PASSED_ON = range(3)


# By the op's kind and the position of the address.
_USES = {
    **dict.fromkeys(((Kind.LOAD, 0), (Kind.COPY, 1)), _Use.READ),
    **dict.fromkeys(((Kind.STORE, 1), (Kind.COPY, 0)), _Use.WRITTEN),
}


class Symbol(NamedTuple):
    """A global or a function, under its own name if it was reached by an alias."""

    name: str
    user: Operation
    """An op from which the symbol is visible."""
    function: Operation | None
    """The function's op, if the module has its body."""
    image: Image | None
    is_constant: bool
    has_own_value: bool
    """Whether the global is constant, or starts with a value that no op is seen to change."""


class Globals:
    """The symbols of a module.

    `value_of` gives the values that the reader has not made into ops.
    """

    def __init__(
        self,
        module: Operation,
        definitions: Mapping[str, str],
        value_of: Callable[[str], GlobalValue],
    ) -> None:
        self._module, self._definitions, self._value_of = module, definitions, value_of
        self._behind: dict[Hashable, list[Operation]] = {}
        self._symbols: dict[tuple[Operation | None, str], Symbol] = {}

    @cached_property
    def _ops(self) -> dict[Hashable, Operation]:
        return {(op.parent, name): op for op in walk(self._module) if (name := symbol_name(op))}

    @cached_property
    def _addresses(self) -> dict[str | None, list[SSAValue]]:
        found: dict[str | None, list[SSAValue]] = {}
        for op in walk(self._module):
            if kind_of(op) is Kind.GLOBAL:
                found.setdefault(global_name(op), []).extend(op.results)
        return found

    def definition(self, name: str | None, user: Operation) -> Operation | None:
        """Returns the op that defines a name as `user` sees it, and follows aliases."""
        block = user.parent
        while block is not None and (block, name) not in self._ops:
            block = block.parent_block()
        found = self._ops.get((block, name))
        for _ in range(_MAX_ALIASES):
            if found and computation_of(found) == (Kind.DEFINITION, "alias"):
                found = self._ops.get((block, next(_names_in(found), None)))
        return found

    def function(self, name: str | None, user: Operation) -> Operation | None:
        """Returns the function of this name, if the module has its body."""
        found = self.definition(name, user)
        return found if found and _has_body(found) else None

    def functions_behind(self, op: Operation) -> list[Operation]:
        """Returns the functions whose address the op gives, directly or by way of tables."""

        def named(user: Operation) -> Iterator[Operation]:
            names = () if is_function(user) else _names_in(user)
            return filter(None, (self.definition(name, user) for name in names))

        if (key := (op.parent_region(), global_name(op))) not in self._behind:
            self._behind[key] = list(filter(_has_body, reachable([op], named)))
        return self._behind[key]

    def symbol(self, name: str, user: Operation) -> Symbol:
        definition = self.definition(name, user)
        name = (definition and symbol_name(definition)) or name
        if (key := (definition, name)) not in self._symbols:
            image, is_constant = self._value(name, definition)
            # A variable that nothing can change is a table without its `const`.
            uses = set().union(*map(_uses_of, self._addresses.get(name, ())))
            is_constant |= image is not None and uses <= {_Use.READ}
            is_set = image is not None and bool(any(image.data) or image.addresses)
            has_own_value = is_constant or (is_set and _Use.WRITTEN not in uses)
            image = image if is_constant else None
            function = self.function(name, user)
            self._symbols[key] = Symbol(
                name, definition or user, function, image, is_constant, has_own_value
            )
        return self._symbols[key]

    def _value(self, name: str, definition: Operation | None) -> GlobalValue:
        if definition is None or definition.get_attr_or_prop("constant") is None:
            return self._value_of(name)
        value, type_ = map(definition.get_attr_or_prop, ("initial_value", "type"))
        value = value or definition.get_attr_or_prop("value")
        if isinstance(value, StringAttr):
            text = value.data.encode(errors="surrogateescape")
            return GlobalValue(Image(len(text), text, {}), True)
        type_ = type_ or getattr(value, "type", None)
        scalar = scalar_type(getattr(type_, "element_type", type_)) if type_ else None
        if value is None or type_ is None or scalar is None:
            return GlobalValue(None, True)
        size, data = byte_size(scalar), self.bytes_of(value)
        if isinstance(value, FloatAttr | IntegerAttr):
            number = value.value.data
            bits = scalar.bits_of(number) if isinstance(scalar, Format) else int(number)
            data = struct.pack("<Q", bits % 2**64)[:size]
        return GlobalValue(
            Image(size * math.prod(shape_of(type_, 1)), data, {}) if data else None, True
        )

    def bytes_of(self, attribute: Attribute) -> bytes:
        """Returns the bytes of a constant's elements. A splat may give only one element."""
        if isinstance(attribute, DenseIntOrFPElementsAttr):
            return attribute.data.data
        if resource := _RESOURCE.match(str(attribute)):
            text = self._definitions.get(resource[1], "")
            if _HEX_BYTES.fullmatch(text):
                return bytes.fromhex(text[2:])[_ALIGNMENT_BYTES:]
        return b""


def _has_body(op: Operation) -> bool:
    return bool(is_function(op) and op.regions and op.regions[0].first_block)


def _names_in(op: Operation) -> Iterator[str | None]:
    return (global_name(each) for each in walk(op) if kind_of(each) is Kind.GLOBAL)


def _uses_of(address: SSAValue) -> set[_Use]:
    """Returns how an address is used. One with no use stands in another global's value."""
    pending, found = [address], set() if address.uses else {_Use.PASSED_ON}
    for each in pending:
        for use in each.uses:
            kind = kind_of(use.operation)
            if kind is Kind.OFFSET and use.index == 0:
                pending += use.operation.results
            elif "volatile_" in use.operation.properties:
                found.add(_Use.WRITTEN)
            else:
                found.add(_USES.get((kind, use.index), _Use.PASSED_ON))
    return found
