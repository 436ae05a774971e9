"""Ops whose meaning the user has given, by naming the upstream op that each one computes.

A description is a promise about the plain op on builtin types. One instance may be more than that:
it may work on integers or on a type of its dialect, or carry a setting such as `saturate`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import TypeGuard

from xdsl.dialects.builtin import IntegerAttr, UnregisteredOp, i64
from xdsl.dialects.utils import FastMathAttrBase
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import AttrOrPropDef, IRDLOperation, OptionalDef
from xdsl.utils.exceptions import VerifyException

from fma_dialect.ir import op_name, unregistered_class
from fma_dialect.vocabulary import arith
from fma_dialect.vocabulary.float_ops import NONE, FloatOps
from fma_dialect.vocabulary.kinds import Flags, Kind
from fma_dialect.vocabulary.signatures import PREDICATES, Signature
from fma_dialect.vocabulary.tables import Computation

_FLAG_NAMES = ("fastmath", "fastmathFlags")
_BOOKKEEPING = ("op_name__", "operandSegmentSizes", "resultSegmentSizes")
# The passes move, rebuild or erase these without asking for permission, which would lose a setting.
_EXACT = (Kind.ABS, Kind.CONSTANT, Kind.SELECT, Kind.LOAD, Kind.STORE)
_EXACT_COPIES = (Kind.NEG, Kind.MOVE, Kind.BROADCAST, Kind.SPLAT)
_OPAQUE, _SOME_COPY = Computation(Kind.OPAQUE, ""), Computation(Kind.REARRANGE, "")


class DescriptionError(ValueError):
    """A description is wrong in itself, or does not fit the op that it describes."""


@dataclass(frozen=True)
class OpDescription:
    """What the user has said of one op."""

    name: str
    upstream: str
    computation: Computation
    signature: Signature
    predicate: int | None = None
    """The predicate, if the op is a comparison that always makes the same test."""
    op_class: type[Operation] | None = None

    @property
    def needed_attribute(self) -> str:
        return self.signature.attribute if self.predicate is None else ""

    def complaint(self, fault: str) -> str:
        return f"is described as {self.upstream}, which {fault}"

    def fault_in(self, op: Operation) -> str | None:
        """Why the description cannot be true of `op`, whatever its types are."""
        if not self.signature.has_counts_of(op):
            has = f"operands: {len(op.operands)}, results: {len(op.results)}"
            return self.complaint(f"{self.signature}, and has no regions; this op has {has}")
        if (needed := self.needed_attribute) and op.get_attr_or_prop(needed) is None:
            return self.missing_attribute()
        return None

    def missing_attribute(self) -> str:
        fault = self.complaint(f"needs a property or attribute named '{self.needed_attribute}'")
        if tests := PREDICATES.get(self.computation.function):
            return f"{fault}; or name the one test that it makes, as '{self.upstream} {tests[4]}'"
        return fault

    def fits_types(self, op: Operation) -> bool:
        if self.computation.kind is Kind.CONSTANT:
            value = op.get_attr_or_prop("value")
            if getattr(value, "type", None) != op.results[0].type:
                return False
        return self.signature.fits(tuple(op.operands), op.results)


@cache
def declared_attributes(op_class: type[Operation]) -> dict[str, AttrOrPropDef]:
    """The properties and attributes that the class declares."""
    if not issubclass(op_class, IRDLOperation):
        return {}
    definition = op_class.get_irdl_definition()
    return {**definition.attributes, **definition.properties}


@cache
def _declared_flags(op_class: type[Operation]) -> tuple[str, type[FastMathAttrBase]] | None:
    for name, declared in declared_attributes(op_class).items():
        for base in declared.constr.get_bases() or ():
            if issubclass(base, FastMathAttrBase):
                return name, base
    return None


@cache
def _class_beside(name: str, neighbour: type[Operation]) -> type[Operation]:
    """The class for `name`, in a dialect that only the user's own context has registered.

    An op does not know its context, so this looks among the classes that Python has loaded.
    """
    found: list[type[Operation]] = []
    pending = [] if issubclass(neighbour, UnregisteredOp) else [IRDLOperation]
    seen = set(pending)
    for each in pending:
        pending += (subclass for subclass in each.__subclasses__() if subclass not in seen)
        seen.update(each.__subclasses__())
        if getattr(each, "name", None) == name and "get_irdl_definition" in vars(each):
            found.append(each)

    def nearness(each: type[Operation]) -> tuple[bool, bool]:
        scopes = {cls.__qualname__.rpartition(".")[0] for cls in (each, neighbour)}
        return each.__module__ == neighbour.__module__, len(scopes) == 1

    return max(reversed(found), key=nearness, default=None) or unregistered_class(name)


class DescribedOps(FloatOps):
    """The described ops of one dialect. An op that it lacks is built in `arith` or `math`."""

    buildable = arith.FLOATS.buildable

    def __init__(self, dialect: str, ops: Mapping[str, OpDescription]) -> None:
        self.ops, self._prefix = ops, f"{dialect}."
        declared = (_declared_flags(each.op_class) for each in ops.values() if each.op_class)
        self.marks = tuple({*_FLAG_NAMES, *(each[0] for each in declared if each)})
        plain = [each for each in ops.values() if each.predicate is None]
        # Where two ops compute the same, the first that was described is the one to build.
        self._by_computation = {each.computation: each for each in reversed(plain)}

    def computation_of(self, op: Operation) -> Computation:
        described = self.ops[op_name(op)]
        if described.fault_in(op) or not described.fits_types(op):
            return _OPAQUE
        kind = described.computation.kind
        if kind in (*_EXACT, *_EXACT_COPIES) and self.has_settings(op):
            return _OPAQUE if kind in _EXACT else _SOME_COPY
        return described.computation

    def attribute(self, op: Operation, name: str) -> Attribute | None:
        found, described = op.get_attr_or_prop(name), self.ops[op_name(op)]
        if name != "predicate":
            return found
        number = described.predicate
        if number is None and not isinstance(found, IntegerAttr):
            tests = PREDICATES.get(described.computation.function, [])
            words = re.findall(r"\w+", str(found).lower())
            number = tests.index(words[-1]) if words and words[-1] in tests else None
            return None if number is None else IntegerAttr(number, i64)
        return found if number is None else IntegerAttr(number, i64)

    def has_settings(self, op: Operation) -> bool:
        """Whether `op` has a property or attribute that its description does not cover.

        An attribute whose name belongs to another dialect does not count.
        """
        declared = declared_attributes(type(op))
        known = (*_BOOKKEEPING, self.ops[op_name(op)].needed_attribute)
        own = (
            (name, value)
            for name, value in op.attributes.items()
            if "." not in name or name.startswith(self._prefix) or name in declared
        )
        return any(
            name not in known
            and not isinstance(value, FastMathAttrBase)
            and not (name in declared and declared[name].default_value == value)
            for name, value in (*op.properties.items(), *own)
        )

    def flags(self, op: Operation) -> Flags:
        found = [value.data for _, _, value in _flag_holders(op)]
        return found[0].intersection(*found[1:]) if found else NONE

    def set_flags(self, op: Operation, flags: Flags) -> None:
        """Set the flags of `op`, unless it has no place for flags."""
        if op_name(op) not in self.ops:
            arith.FLOATS.set_flags(op, flags)
            return
        for holder, name, value in _flag_holders(op):
            holder[name] = type(value)(flags)

    def create(self, kind: Kind, operands: Sequence[SSAValue], beside: Operation) -> Operation:
        return self._in_own_dialect(arith.FLOATS.create(kind, operands, beside), beside)

    def barrier(self, value: SSAValue) -> list[Operation]:
        users = (use.operation for use in value.uses)
        beside = next((op for op in (value.owner, *islice(users, 1)) if self._has(op)), None)
        return [self._in_own_dialect(op, beside) for op in arith.FLOATS.barrier(value)]

    def _has(self, op: object) -> TypeGuard[Operation]:
        return isinstance(op, Operation) and op_name(op) in self.ops

    def _in_own_dialect(self, upstream: Operation, beside: Operation | None) -> Operation:
        """The dialect's op in place of `upstream`, if it has one that is valid there."""
        dialect, _, short = op_name(upstream).partition(".")
        table = arith.ARITH if dialect == arith.ARITH.dialect else arith.MATH
        if (described := self._by_computation.get(table.ops[short])) is None:
            return upstream
        op_class = described.op_class or _class_beside(
            described.name, type(beside) if beside else UnregisteredOp
        )
        op = op_class.create(operands=upstream.operands, result_types=upstream.result_types)
        if needed := described.needed_attribute:
            _holder_for(op, needed)[needed] = upstream.properties[needed]
        if described.computation.kind not in (Kind.CONSTANT, Kind.SELECT):
            _make_room_for_flags(op, beside)
        if not _verifies(op, beside):
            op.erase()
            return upstream
        upstream.results[0].replace_all_uses_with(op.results[0])
        upstream.erase()
        return op


def _flag_holders(op: Operation) -> list[tuple[dict[str, Attribute], str, FastMathAttrBase]]:
    return [
        (holder, name, value)
        for holder in (op.properties, op.attributes)
        for name, value in holder.items()
        if isinstance(value, FastMathAttrBase)
    ]


def _holder_for(op: Operation, name: str) -> dict[str, Attribute]:
    is_attribute = isinstance(op, IRDLOperation) and name in op.get_irdl_definition().attributes
    return op.attributes if is_attribute else op.properties


def _make_room_for_flags(op: Operation, beside: Operation | None) -> None:
    """Give a new op an empty set of flags, in the place that its class declares.

    An unregistered op keeps its flags where its neighbour does.
    """
    neighbours = _flag_holders(beside) if beside else []
    if beside and isinstance(op, UnregisteredOp):
        for holder, name, value in neighbours:
            own = op.properties if holder is beside.properties else op.attributes
            own[name] = type(value)(NONE)
    elif declared := _declared_flags(type(op)):
        name, flags_class = declared
        if neighbours or not isinstance(declared_attributes(type(op))[name], OptionalDef):
            _holder_for(op, name)[name] = flags_class(NONE)


def _verifies(op: Operation, beside: Operation | None) -> bool:
    """Whether the new op is valid next to `beside`.

    Its class may take only some types, or need a certain parent or a property that we cannot guess.
    """
    if isinstance(op, UnregisteredOp):
        return True
    block = beside.parent if beside else None
    if beside and block:
        block.insert_op_before(op, beside)
    try:
        op.verify_()
    except VerifyException:
        return False
    finally:
        if block:
            op.detach()
    return True
