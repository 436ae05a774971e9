"""One walk over the module that notes each op's order, function and loop."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeAlias

from xdsl.dialects.builtin import CallSiteLoc, FileLineColLoc, NameLoc
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from fma_dialect.control_flow import nested_cycles
from fma_dialect.ir import block_of, is_float, op_name, ops_in
from fma_dialect.vocabulary import (
    ROUNDING,
    Kind,
    computation_of,
    fault_in_description,
    is_function,
    kind_of,
    meaning_of,
)
from fma_dialect.vocabulary.described import DescriptionError
from fma_passes.analysis.fingerprints import Fingerprints
from fma_passes.analysis.loops import Loop

# Each level costs a search. Deeper than this, every block counts as a loop of its own.
_MAX_CYCLE_DEPTH = 16


PlaceOf: TypeAlias = Callable[[Operation], Hashable]
"""Gives an op's place in the source, whatever it was inlined through, or None."""


def _place_by_location(op: Operation) -> Hashable:
    location: Attribute = op.location
    while isinstance(location, CallSiteLoc | NameLoc):
        location = location.callee if isinstance(location, CallSiteLoc) else location.location
    return location if isinstance(location, FileLineColLoc) else None


@dataclass(frozen=True)
class Scope:
    """The function and the innermost loop that a block is in."""

    function: Operation
    loop: Loop | None


class Survey:
    """An index of a module's ops by kind, order, function and loop.

    The bodies of named linalg ops are left out, so no pass sees them.
    """

    def __init__(self, root: Operation, place_of: PlaceOf | None = None) -> None:
        self.root = root
        self.place_of = place_of or _place_by_location
        self.order: dict[Operation, int] = {}
        self.loops: list[Loop] = []
        self.functions: list[Operation] = []
        self.control_ops: list[Operation] = []
        """The ops that own a region or end a block."""
        self.scopes: dict[Block | None, Scope] = {root.parent: Scope(root, None)}
        self._by_kind: dict[Kind, list[Operation]] = defaultdict(list)
        self._addresses = Fingerprints()
        order, by_kind, stack = self.order, self._by_kind, [iter([root])]
        while stack:
            for op in stack[-1]:
                order[op] = len(order)
                by_kind[kind := kind_of(op)].append(op)
                if op.regions and kind is not Kind.NAMED:
                    stack += (iter(ops_in(block)) for block in reversed(self._enter(op)))
                    break
            else:
                stack.pop()
        for op in by_kind[Kind.OPAQUE]:  # An op that does not fit its description is among these.
            if fault := fault_in_description(op):
                raise DescriptionError(f"'{op_name(op)}' {fault}")
        for kind in (*ROUNDING, Kind.NEG):  # In StableHLO, these ops take integers too.
            if any(
                meaning_of(op).table.by_type for op in {type(o): o for o in by_kind[kind]}.values()
            ):
                by_kind[kind] = [op for op in by_kind[kind] if any(map(is_float, op.results))]

    def of_kind(self, *kinds: Kind) -> list[Operation]:
        """List the ops of these kinds, in program order."""
        found = [op for kind in kinds for op in self._by_kind.get(kind, ())]
        return sorted(found, key=self.order.__getitem__) if len(kinds) > 1 else found

    def computing(self, *kinds: Kind) -> list[Operation]:
        """The ops of these kinds, and the intrinsics and C library calls that do the same."""
        candidates = self.of_kind(Kind.CALL, Kind.OPAQUE, *kinds)
        return [op for op in candidates if computation_of(op).kind in kinds]

    def function_of(self, op: Operation) -> Operation:
        return self.scopes[op.parent].function

    def loop_around(self, op: Operation) -> Loop | None:
        return self.scopes[op.parent].loop

    def is_carried(self, source: SSAValue, target: SSAValue) -> bool:
        """Whether handing `source` to `target` takes it into a loop's next iteration."""
        loop, inner = self.loop_of(target), self.loop_of(source)
        return bool(loop and inner and target.owner is loop.header and inner.is_within(loop))

    def loop_to_leave(self, source: SSAValue, target: SSAValue, so_far: Loop | None) -> Loop | None:
        """The loop that a reader of `target` must be outside of, to get this very `source`.

        Inside, a carried value is an earlier iteration's. Outside, it is the last iteration's,
        since a header's argument is the loop's result too. `so_far` is the answer for `source`.
        """
        if so_far and not self.is_outside(block_of(target), so_far):
            return so_far
        return self.loop_of(target) if self.is_carried(source, target) else None

    def is_outside(self, block: Block | None, loop: Loop | None) -> bool:
        scope = self.scopes.get(block)
        return not (loop and scope and scope.loop and scope.loop.is_within(loop))

    def loop_of(self, value: SSAValue) -> Loop | None:
        scope = self.scopes.get(block_of(value))
        return scope.loop if scope else None

    def repeats_more(self, user: Operation, definition: Operation) -> bool:
        """Whether `user` is in a loop that `definition` is outside of."""
        if user.parent is definition.parent:
            return False
        wanted, loop = self.loop_around(user), self.loop_around(definition)
        return wanted is not None and (loop is None or not loop.is_within(wanted))

    def _enter(self, op: Operation) -> list[Block]:
        scope = outer = self.scopes[op.parent]
        if is_function(op):
            self.functions.append(op)
            scope = Scope(op, None)
        elif kind_of(op) not in (Kind.IF, Kind.MODULE, Kind.DEFINITION):
            scope = self._new_loop(outer, op.regions[0].first_block, op)
        blocks = [block for region in op.regions for block in region.blocks]
        self.scopes.update(dict.fromkeys(blocks, scope))
        self.control_ops += [
            op,
            *(b.last_op for b in blocks if b.last_op and not b.last_op.regions),
        ]
        for region in op.regions:
            if _branches_backward(region):
                self._find_branch_cycles(region, scope)
        if scope.loop is not None:
            scope.loop.blocks += (block for block in blocks if self.scopes[block] is scope)
        return blocks

    def _new_loop(self, outer: Scope, header: Block | None, op: Operation | None = None) -> Scope:
        self.loops.append(Loop(outer.loop, header, self._addresses, op))
        return Scope(outer.function, self.loops[-1])

    def _find_branch_cycles(self, region: Region, scope: Scope) -> None:
        scopes = [scope]
        for cycle in nested_cycles(region, _MAX_CYCLE_DEPTH):
            del scopes[cycle.depth :]
            scopes.append(self._new_loop(scopes[-1], cycle.header))
            self.loops[-1].blocks += cycle.own_blocks
            self.scopes.update(dict.fromkeys(cycle.own_blocks, scopes[-1]))


def _branches_backward(region: Region) -> bool:
    seen = set()
    for block in region.blocks:
        seen.add(block)
        if block.last_op is not None and not seen.isdisjoint(block.last_op.successors):
            return True
    return False
