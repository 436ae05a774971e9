"""Names for values and blocks: the ones in the input wherever they still fit, else fresh ones."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from fma_dialect.ir import walk
from fma_tools.ir.mlir.layout import Layout


def group_of(name: str) -> str:
    return name.partition("#")[0]


class Names:
    """The name under which each value and block is printed."""

    def __init__(self, layout: Layout, module: Operation) -> None:
        self._layout = layout
        self._values: dict[SSAValue, str] = {}
        self._renamed: set[SSAValue] = set()
        self._visible: set[str] = set()
        self._defined_in: dict[Region | None, list[str]] = defaultdict(list)
        self.enter_function(module)

    def enter_function(self, function: Operation) -> None:
        """Start a function, in which fresh names count from 0 and avoid its own names."""
        self._function = function
        self._reserved: set[str] | None = None
        self._next_number: dict[str | None, int] = {}

    def leave(self, region: Region) -> None:
        self._visible.difference_update(self._defined_in.pop(region, ()))

    def of(self, value: SSAValue) -> str:
        return self._values.get(value) or self._choose(value)

    def are_as_written(self, values: Sequence[SSAValue]) -> bool:
        for value in values:
            if value not in self._values:
                self._choose(value)
        return self._renamed.isdisjoint(values)

    def _choose(self, value: SSAValue) -> str:
        name = written = self._layout.value_names.get(value)
        members = [value]
        if name is not None and "#" in name:
            members = self._group(value, group_of(name))
            name = group_of(name) if len(members) > 1 else None
        # A pass may have moved the definition to where another value has its name.
        if name is None or name in self._visible:
            name = self._fresh(value.name_hint)
        self._visible.add(name)
        self._defined_in[value.owner.parent_region()].append(name)
        if len(members) > 1:
            self._values.update((member, f"{name}#{i}") for i, member in enumerate(members))
            name = self._values[value]
        else:
            self._values[value] = name
        if name != written:
            self._renamed.update(members)
        return name

    def _group(self, value: SSAValue, name: str) -> list[SSAValue]:
        """The results written as `%name:n`, if no pass has broken them up."""
        written = self._layout.ops.get(value.op) if isinstance(value, OpResult) else None
        if written is None or not isinstance(value, OpResult):
            return [value]
        if written.results != value.op.results:
            return [value]
        return [r for r in written.results if group_of(self._layout.value_names[r]) == name]

    def _fresh(self, hint: str | None) -> str:
        if self._reserved is None:
            self._reserved = self._names_in(self._function)
        for number in count(self._next_number.get(hint, 0)):
            name = str(number) if hint is None else f"{hint}_{number}" if number else hint
            if name not in self._reserved and name not in self._visible:
                break
        self._next_number[hint] = number + 1
        return name

    def _names_in(self, root: Operation) -> set[str]:
        values: list[SSAValue] = []
        for op in walk(root):
            values += op.results
            values += (a for region in op.regions for block in region.blocks for a in block.args)
        written = self._layout.value_names
        return {group_of(written[value]) for value in values if value in written}

    def of_blocks(self, region: Region) -> dict[Block, str]:
        written = self._layout.block_names
        owners = {written[block]: block for block in region.blocks if block in written}
        names = {block: name for name, block in owners.items()}
        unused = (name for number in count() if (name := f"bb{number}") not in owners)
        return {block: names.get(block) or next(unused) for block in region.blocks}
