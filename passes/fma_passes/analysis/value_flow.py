"""Where a value's numbers come from and where they go, while nothing computes on them.

It follows copies, regions, branches, memory, and calls within the module. Where it cannot tell
two ways apart, as for two calls of one function or two elements of one array, it gives both.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from xdsl.dialects.builtin import TensorType, i32, i64
from xdsl.ir import Block, Operation, OpResult, SSAValue

from fma_dialect.ir import is_float, is_number, ops_in, symbol_name
from fma_dialect.vocabulary import (
    Access,
    Kind,
    access_of,
    defined_by,
    global_name,
    kind_of,
    meaning_of,
)
from fma_passes.analysis.alias_sets import AliasSet, AliasSets
from fma_passes.analysis.fingerprints import Fingerprints, address_of, is_repeatable
from fma_passes.analysis.successor_operands import SuccessorOperand, successor_operands
from fma_passes.analysis.survey import Survey


class Returned(NamedTuple):
    """One result of a function: all its returns lead here, and all its calls from here."""

    function: Operation
    position: int


FlowNode: TypeAlias = SSAValue | AliasSet | Returned

_COPY_THE_FIRST = (
    *(Kind.FENCE, Kind.FREEZE, Kind.BROADCAST, Kind.SPLAT, Kind.REARRANGE),
    *(Kind.ALIAS, Kind.OFFSET),
)
_MAY_COPY_AN_ADDRESS = (*_COPY_THE_FIRST, Kind.CONVERT, Kind.MOVE, Kind.SELECT, Kind.ASSEMBLE)


def copied_operands(op: Operation) -> list[SSAValue]:
    """The operands whose numbers `op` passes on, changing at most their place or precision."""
    kind = kind_of(op)
    if kind in _COPY_THE_FIRST or (kind is Kind.NAMED and meaning_of(op).function == "rearrange"):
        return list(op.operands)[:1]
    if kind is Kind.SELECT:
        return list(op.operands)[1:]
    if kind in (Kind.SHUFFLE, Kind.ASSEMBLE):
        return [v for v in dict.fromkeys(op.operands) if is_float(v) or not is_number(v)]
    if kind in (Kind.CONVERT, Kind.MOVE) and len(op.operands) == len(op.results) == 1:
        return [v for v in op.operands if is_float(v) == is_float(op.results[0])]
    # `vector.transfer_read` and its like take tensors too, which are values.
    if (access := access_of(op)) and op.results and isinstance(access.base.type, TensorType):
        return [access.base] if kind is Kind.LOAD else [access.value, access.base]
    return []


def _may_copy_an_address(value: SSAValue) -> bool:
    """Whether `value` is an integer that is loaded and stored again, and so may hold an address.

    LLVM copies a small struct as an integer, whatever the struct holds.
    """
    users = (kind_of(use.operation) for use in value.uses)
    return value.type in (i32, i64) and bool(defined_by(value, Kind.LOAD)) and Kind.STORE in users


class ValueFlow:
    """A graph whose edges lead from each value to those that may hold its numbers."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._sources: dict[FlowNode, list[FlowNode]] = defaultdict(list)
        self._targets: dict[FlowNode, list[FlowNode]] = defaultdict(list)
        self._alias_sets = AliasSets()
        self._assembled: dict[Operation, dict[SSAValue, None]] = {}
        self._functions = {
            (function.parent, symbol_name(function)): function for function in survey.functions
        }
        passed = [pair for op in survey.control_ops for pair in successor_operands(op)]
        passed += self._arguments_of_calls()
        returned = list(self._results_of_calls())
        self._find_alias_sets(passed, returned)
        for source, target in passed:
            # An elementwise op reads its elements from buffers, and writes them there.
            if is_number(source) == is_number(target):
                self._link(source, target)
            elif is_number(source):
                self._link(source, self.alias_set_of(target))
                self._link(self.alias_set_of(target), target)
            else:
                self._link(self.alias_set_of(source), target)
        for link in returned:
            self._link(*link)
        self._link_memory()

    def sources(self, node: FlowNode) -> list[FlowNode]:
        linked = self._sources.get(node, [])
        if type(node) is not OpResult:
            return linked
        # A GPU's threads exchange floats as integers of the same bits.
        is_move = kind_of(node.op) is Kind.MOVE
        return [*linked, *(node.op.operands if is_move else copied_operands(node.op))]

    def targets(self, node: FlowNode) -> list[FlowNode]:
        found = list(self._targets.get(node, ()))
        for use in node.uses if isinstance(node, SSAValue) else ():
            if node in self._copied_by(use.operation):
                found += use.operation.results
        return found

    def handed_to(self, value: SSAValue) -> list[SSAValue]:
        """The values that control flow, a call or a known store may put `value` into."""
        found: list[SSAValue] = []
        for node in self._targets.get(value, ()):
            nodes = self._targets.get(node, ()) if isinstance(node, Returned) else (node,)
            found += (each for each in nodes if isinstance(each, SSAValue))
        return found

    def sole_source(self, value: SSAValue) -> SSAValue | None:
        """The value that is handed to this one on every path that the module shows."""
        linked = self._sources.get(value)
        if linked is None or len(linked) != 1:
            return None
        if isinstance(linked[0], Returned) and len(self._targets[linked[0]]) == 1:
            linked = self._sources.get(linked[0], [])
        source = linked[0] if len(linked) == 1 else None
        return source if isinstance(source, SSAValue) and source.type == value.type else None

    def original_of(self, value: SSAValue) -> SSAValue | None:
        """The one value that this is a copy of, perhaps in another shape or precision."""
        copied = self._copied_by(value.op) if type(value) is OpResult else ()
        return next(iter(copied)) if len(copied) == 1 else self.sole_source(value)

    def alias_set_of(self, address: SSAValue) -> AliasSet:
        return self._alias_sets.of(address)

    def callee_of(self, call: Operation) -> Operation | None:
        """Return the function that `call` calls, if the module has its body."""
        return self.function_named(symbol_name(call, "callee"), call)

    def function_named(self, name: str | None, user: Operation) -> Operation | None:
        block = user.parent
        while name and block is not None and (block, name) not in self._functions:
            block = block.parent_block()
        function = self._functions.get((block, name)) if name else None
        has_body = function is not None and function.regions[0].first_block is not None
        return function if has_body else None

    def calls(self) -> Iterator[tuple[Operation, Operation]]:
        """Each call to a function whose body is in the module, with that function."""
        for call in self._survey.of_kind(Kind.CALL):
            if (function := self.callee_of(call)) is not None:
                yield call, function

    def _copied_by(self, op: Operation) -> Collection[SSAValue]:
        """Return the operands that `op` copies.

        The answer is cached for an op that may have many operands, since each of them asks.
        """
        if kind_of(op) is not Kind.ASSEMBLE:
            return copied_operands(op)
        if op not in self._assembled:
            self._assembled[op] = dict.fromkeys(copied_operands(op))
        return self._assembled[op]

    def _link(self, source: FlowNode, target: FlowNode) -> None:
        self._sources[target].append(source)
        self._targets[source].append(target)

    def _arguments_of_calls(self) -> Iterator[SuccessorOperand]:
        for call, function in self.calls():
            parameters = function.regions[0].blocks[0].args
            yield from map(SuccessorOperand, call.operands, parameters)

    def _results_of_calls(self) -> Iterator[tuple[FlowNode, FlowNode]]:
        for call, function in self.calls():
            yield from ((Returned(function, result.index), result) for result in call.results)
        for end in self._survey.of_kind(Kind.RETURN):
            function = self._survey.function_of(end)
            yield from ((v, Returned(function, index)) for index, v in enumerate(end.operands))

    def _find_alias_sets(
        self, passed: list[SuccessorOperand], returned: list[tuple[FlowNode, FlowNode]]
    ) -> None:
        survey, buffers = self._survey, self._alias_sets
        same: list[tuple[object, object]] = [*passed, *returned]
        for op in survey.of_kind(*_MAY_COPY_AN_ADDRESS):
            same += ((source, result) for source in copied_operands(op) for result in op.results)
        for op in survey.of_kind(Kind.TEMPORARY):
            same += ((op.results[0], result) for result in op.results)
        for op in survey.of_kind(Kind.GLOBAL):
            same += ((global_name(op) or op, result) for result in op.results)
        same += (tuple(op.operands)[:2] for op in survey.of_kind(Kind.COPY))  # type: ignore[misc]
        for pair in same:
            if not any(isinstance(each, SSAValue) and is_number(each) for each in pair):
                buffers.merge(*map(buffers.of, pair))
        for op in survey.of_kind(Kind.GLOBAL):
            if (owner := op.parent_op()) and kind_of(owner) is Kind.DEFINITION:
                is_alias = meaning_of(owner).function == "alias"
                named = (buffers.of if is_alias else buffers.contents_of)(symbol_name(owner))
                buffers.merge(buffers.of(op.results[0]), named)
        for access in map(access_of, survey.of_kind(Kind.LOAD, Kind.STORE)):
            if access and (not is_number(access.value) or _may_copy_an_address(access.value)):
                buffers.merge(buffers.of(access.value), buffers.contents_of(access.base))

    def _link_memory(self) -> None:
        survey = self._survey
        accesses = {
            op: access
            for op in survey.of_kind(Kind.LOAD, Kind.STORE)
            if (access := access_of(op)) and not (op.results and copied_operands(op))
        }
        for op in survey.of_kind(Kind.TEMPORARY):
            for value in tuple(op.operands)[:1]:
                self._link(value, self.alias_set_of(op.results[0]))
        only_stores = self._stores_that_define_a_local(accesses)
        # Pointers are loaded from variables too, so each address uses what is known so far.
        known_loads: dict[SSAValue, SSAValue] = {}
        numbers = Fingerprints(known_loads.get)
        for block in dict.fromkeys(op.parent for op in accesses):
            assert block is not None
            self._link_block(block, accesses, only_stores, known_loads, numbers)

    def _stores_that_define_a_local(
        self, accesses: dict[Operation, Access]
    ) -> dict[AliasSet, Operation]:
        """For each local that is written once and never given away, that store."""
        survey = self._survey
        stores: dict[AliasSet, list[Operation]] = defaultdict(list)
        for op, access in accesses.items():
            if not op.results:
                stores[self.alias_set_of(access.base)].append(op)
        locals_ = {self.alias_set_of(r) for op in survey.of_kind(Kind.ALLOCATE) for r in op.results}
        for op in survey.of_kind(Kind.OPAQUE, Kind.CALL, Kind.ELEMENTWISE, Kind.NAMED, Kind.COPY):
            locals_.difference_update(self.alias_set_of(v) for v in op.operands if not is_number(v))
        return {b: ops[0] for b, ops in stores.items() if b in locals_ and len(ops) == 1}

    def _link_block(
        self,
        block: Block,
        accesses: dict[Operation, Access],
        only_stores: dict[AliasSet, Operation],
        known_loads: dict[SSAValue, SSAValue],
        numbers: Fingerprints,
    ) -> None:
        """Link each of the block's loads to the store that it reads, or else to its buffer."""
        latest: dict[AliasSet, Operation] = {}

        def publish(stores: Iterable[Operation]) -> None:
            for store in stores:
                self._link(accesses[store].value, self.alias_set_of(accesses[store].base))

        for op in ops_in(block):
            access = accesses.get(op)
            if access is None:
                if latest and (kind_of(op) is Kind.COPY or not is_repeatable(op)):
                    publish(latest.values())
                    latest.clear()
                continue
            buffer = self.alias_set_of(access.base)
            last = latest.get(buffer)
            store = last or (only_stores.get(buffer) if op.results else None)
            is_same = (
                store is not None
                and self._survey.order[store] < self._survey.order[op]
                and accesses[store].value.type == access.value.type
                and address_of(store, numbers.of) == address_of(op, numbers.of)
            )
            if last is not None and not is_same:
                publish([latest.pop(buffer)])
            if not op.results:
                latest[buffer] = op
            elif store is not None and is_same:
                known_loads[access.value] = accesses[store].value
                self._link(accesses[store].value, access.value)
            else:
                self._link(buffer, access.value)
        publish(latest.values())
