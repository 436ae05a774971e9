"""How a dialect writes permission on its float ops, and how it builds them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any

from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    TensorType,
    VectorType,
    i1,
)
from xdsl.dialects.utils import FastMathAttrBase
from xdsl.ir import Attribute, Operation, SSAValue

from fma_dialect.ir import element_type
from fma_dialect.vocabulary.kinds import Flags, Kind

NONE: Flags = frozenset()
_WITH_NAN = ("f16", "bf16", "f32", "f64")


class FloatOps(ABC):
    """Reads and writes a dialect's permission as fast-math flags. No other code does that."""

    marks: tuple[str, ...] = ()
    """The names of the attributes and properties that hold permission."""
    buildable: Container[Kind] = ()
    flags_are_deliberate = False
    """Whether one of these ops without flags forbids fusion, rather than says nothing."""

    obeys_flags = True
    """Whether the dialect's compiler obeys flags. A dialect that fuses at will has no FMA op."""

    @abstractmethod
    def flags(self, op: Operation) -> Flags: ...

    @abstractmethod
    def set_flags(self, op: Operation, flags: Flags) -> None:
        """Give `op` these flags, as nearly as the dialect can express them."""

    @abstractmethod
    def create(self, kind: Kind, operands: Sequence[SSAValue], beside: Operation) -> Operation:
        """Build an op of a `buildable` kind, without flags, to be inserted next to `beside`."""

    def has_settings(self, op: Operation) -> bool:
        """Whether `op` carries more than permission, which a new op in its place would lack."""
        return not all(map(self.marks.__contains__, op.properties))

    def lane(self, vector: SSAValue, position: int) -> list[Operation]:
        """Build ops of which the last extracts one lane.

        Only a dialect whose sums of lanes can fuse implements this.
        """
        raise NotImplementedError

    def barrier(self, value: SSAValue) -> list[Operation]:
        """Build ops that compute `select(value == value, value, NaN)`, or none if it cannot."""
        return []

    def opt_out(self, op: Operation) -> str:
        """The name of the dialect's own mark that forbids any rewrite of `op`, if it has one."""
        return ""

    def opted_out_functions(self, module: Operation) -> dict[Operation, str]:
        """The functions in which a directive of `module` forbids any rewrite, with its name."""
        return {}

    def needs_a_directive(self, op: Operation) -> bool:
        """Whether only a directive in its module can keep a back end from fusing `op`."""
        return False

    def directives(self, functions: Iterable[Operation]) -> dict[Operation, list[Operation]]:
        """For each function that a directive can cover, the ops to append to its module.

        A directive that several of the functions need is listed only for the first.
        """
        return {}

    def needs_agreement(self, attribute_name: str) -> bool:
        """Whether a new op may inherit this attribute only if all the ops it replaces have it."""
        return False

    def is_relaxed(self, op: Operation) -> bool:
        """Whether `op` may give its result less precision than its type has."""
        return False


def nan_like(type_: Attribute) -> Attribute | None:
    """Return a NaN constant of this type, or None if xDSL cannot write one."""
    if not isinstance(element := element_type(type_), AnyFloat) or element.name not in _WITH_NAN:
        return None
    if type_ is element:
        return FloatAttr(math.nan, element)
    if not isinstance(type_, TensorType | VectorType) or min(type_.get_shape(), default=0) < 0:
        return None
    return DenseIntOrFPElementsAttr(type_, BytesAttr(element.pack((math.nan,))))


def truths_like(type_: Attribute) -> Attribute:
    """Return the result type of a comparison of two values of this type."""
    if isinstance(type_, VectorType):
        return VectorType(i1, type_.shape, type_.scalable_dims)
    return TensorType(i1, type_.shape, type_.encoding) if isinstance(type_, TensorType) else i1


class FastMathOps(FloatOps):
    """The float ops of a dialect that keeps LLVM's fast-math flags in one property."""

    def __init__(
        self, name: str, flags_class: str, classes: Mapping[Kind, str], *, deliberate: bool = False
    ) -> None:
        """Each class is given as `module:class`, since xDSL's dialects are slow to import."""
        self._name, self._flags_class, self._classes = name, flags_class, classes
        self.marks, self.buildable, self.flags_are_deliberate = (name,), classes, deliberate

    def flags(self, op: Operation) -> Flags:
        # Custom syntax may give the flags in the attribute dictionary, which MLIR then obeys.
        attribute = op.attributes.get(self._name) or op.properties.get(self._name)
        flags = getattr(attribute, "data", None)
        return flags if type(flags) is frozenset else NONE

    def set_flags(self, op: Operation, flags: Flags) -> None:
        if self._name not in op.attributes:
            op.properties.update(self.properties(flags))
            return
        op.attributes.update(self.properties(flags))
        if isinstance(overruled := op.properties.get(self._name), FastMathAttrBase):
            op.properties.update(self.properties(overruled.data & flags))

    def properties(self, flags: Flags) -> dict[str, Attribute]:
        """Return the properties of an op that carries these flags."""
        return {self._name: _flags_attribute(self._flags_class, flags)}

    def create(self, kind: Kind, operands: Sequence[SSAValue], beside: Operation) -> Operation:
        op_class: type[Operation] = _load(self._classes[kind])
        return op_class.create(operands=operands, result_types=(operands[0].type,))


@cache
def _load(path: str) -> Any:
    module, _, name = path.partition(":")
    return getattr(import_module(module), name)


@cache
def _flags_attribute(path: str, flags: Flags) -> Attribute:
    attribute: Attribute = _load(path)(flags)
    return attribute
