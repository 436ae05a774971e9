"""A module, with what the reader knows of it beside its ops."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr
from xdsl.ir import Attribute, Operation, SSAValue

from fma_dialect import PRECISE
from fma_dialect.ir import op_name, symbol_name
from fma_dialect.permission import HAD_FLAGS
from fma_dialect.vocabulary import meaning_of
from fma_dialect.vocabulary.data_layout import DataLayout, GlobalValue, rules_of
from fma_tools.check.numerics.formats import Array, Format, Scalar
from fma_tools.check.symbolic.fusing import FusionPolicy
from fma_tools.check.symbolic.globals import Globals
from fma_tools.check.symbolic.values import byte_size


def settings(op: Operation) -> Hashable:
    """Returns the op's name and attributes, without the flags, which only permit rewrites."""
    ignored = (PRECISE, HAD_FLAGS, "op_name__", *meaning_of(op).floats.marks)
    items = (op.attributes | op.properties).items()
    return op_name(op), frozenset(item for item in items if item[0] not in ignored)


def is_used(op: Operation) -> bool:
    return any(result.uses for result in op.results)


def described(op: Operation) -> str:
    """Returns the name that the report gives an op, which for a call is its callee."""
    return symbol_name(op, "callee") or op_name(op)


@dataclass
class Program:
    """One side's module, with its symbols and constants."""

    module: Operation
    value_names: Mapping[SSAValue, str]
    definitions: Mapping[str, str]
    """The text of resources, named types and whatever else has no op, by name."""
    global_value: Callable[[str], GlobalValue]
    fusion: FusionPolicy | None = None
    """The policy by which the program is fused as it runs. With None, it runs as written."""
    _arrays: dict[int, tuple[Attribute, Array | None]] = field(default_factory=dict)

    @cached_property
    def data_layout(self) -> DataLayout:
        return DataLayout(self.definitions, rules_of(self.module))

    @cached_property
    def globals(self) -> Globals:
        return Globals(self.module, self.definitions, self.global_value)

    def callee(self, call: Operation) -> Operation | None:
        """Returns the function that the op calls by name, if the module has its body."""
        return self.globals.function(symbol_name(call, "callee"), call)

    def array(self, attribute: Attribute | None, type_: Scalar) -> Array | None:
        """Returns a constant's elements. A splat may give only one."""
        if attribute is None:
            return None
        if id(attribute) not in self._arrays:
            self._arrays[id(attribute)] = attribute, self._read_array(attribute, type_)
        return self._arrays[id(attribute)][1]

    def _read_array(self, attribute: Attribute, type_: Scalar) -> Array | None:
        data, size = self.globals.bytes_of(attribute), byte_size(type_)
        if isinstance(attribute, DenseIntOrFPElementsAttr):
            size = attribute.get_element_type().compile_time_size
        if not data or size not in (1, 2, 4, 8) or len(data) % size:
            return None
        bits = np.frombuffer(data, f"<i{size}")
        return type_.from_bits(bits) if isinstance(type_, Format) else bits.astype(np.int64)
