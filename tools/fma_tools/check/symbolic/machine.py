"""One side's run: its values, its memory, and what it hands to the ops that it cannot evaluate."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from xdsl.dialects.builtin import DenseArrayBase
from xdsl.ir import Block, Operation, Region, SSAValue

from fma_dialect.ir import is_float, ops_in
from fma_dialect.vocabulary import Kind, attribute_of, kind_of
from fma_tools.check.numerics.budget import spend_steps
from fma_tools.check.numerics.formats import FORMATS, Array, Format
from fma_tools.check.numerics.graph import Node
from fma_tools.check.symbolic import effects
from fma_tools.check.symbolic.first_contents import FirstContents
from fma_tools.check.symbolic.fusing import Fuser
from fma_tools.check.symbolic.memory import Memory
from fma_tools.check.symbolic.program import Program, settings
from fma_tools.check.symbolic.state import Path, State, is_taken
from fma_tools.check.symbolic.trails import Given, Taken, Trails
from fma_tools.check.symbolic.values import (
    Aggregate,
    Buffer,
    Index,
    Lanes,
    Pointer,
    Unsupported,
    Value,
    alternatives,
    byte_size,
    element,
    expect,
)
from fma_tools.check.symbolic.world import World

Handler: TypeAlias = Callable[["Machine", Operation, list[Value]], Sequence[Value]]
Observed: TypeAlias = dict[Hashable, tuple[str, Node | Lanes]]
"""Values that leave the function. Each has a key that is the same on both sides, and a name."""

OPS_REMEMBERED = 1 << 13
"""The number of ops for which a handler caches what it read from attributes and types."""
_STEPS_OF_AN_EVENT = 8
_DYNAMIC = -(1 << 63)


class Limits(NamedTuple):
    """How far one run may go."""

    iterations: int
    """The most iterations of a loop whose end depends on an input."""
    counted_iterations: int
    """The most iterations of a loop whose length is known."""
    call_depth: int
    steps: int
    """The most steps that each side may take."""


class Frame(NamedTuple):
    """A call that is running."""

    function: Operation
    stack: list[Buffer]


@dataclass
class Unevaluated:
    """An op that was not evaluated."""

    op: Operation
    happens: Node
    observed: Observed
    is_pure: bool
    hides: bool = False
    """Whether the function goes on with a result that the op made of its operands."""
    yielded: Observed = field(default_factory=dict)
    """The values that the op's regions yield."""


@dataclass(eq=False)
class Machine:
    """The interpreter's state for one side."""

    world: World
    program: Program
    limits: Limits
    handler_for: Callable[[Operation], Handler | None]
    run_region: Callable[["Machine", Region, Sequence[Value]], Sequence[Value]]
    values: dict[SSAValue, Value] = field(default_factory=dict)
    events: dict[Hashable, Unevaluated] = field(default_factory=dict)
    evaluated: set[Operation] = field(default_factory=set)
    cuts: set[Hashable] = field(default_factory=set)
    """For each loop that was cut short, how far it was from its end."""
    paths_cut: list[Path] = field(default_factory=list)
    """The paths on which a loop whose end depends on a float was cut short."""
    arrays: dict[int, tuple[Index, Array]] = field(default_factory=dict)
    """The constants whose elements differ, with their shapes."""
    notable_lanes: set[tuple[Index, Index]] = field(default_factory=set)
    """Shapes, each with a position at which something was inserted."""
    point: Index = ()
    """The current indices in the loop nest of a linalg op."""
    longest_loop: int = 0
    calls: list[Frame] = field(default_factory=list)
    unfollowed: set[Operation] = field(default_factory=set)
    """The functions of the module that were called, and not run."""
    trails: Trails = field(default_factory=Trails)
    _counts: Counter[Hashable] = field(default_factory=Counter)
    _pure_results: dict[Hashable, Sequence[Value]] = field(default_factory=dict)
    _blocks: dict[Block, list[tuple[Operation, Handler | None, list[SSAValue]]]] = field(
        default_factory=dict
    )

    def __post_init__(self) -> None:
        self.graph = self.world.graph
        self.first_contents = FirstContents(self.world, self.program.globals)
        self.state = State(Memory(self.first_contents))
        self.fuser = Fuser(self.graph, self.program.fusion)

    @property
    def memory(self) -> Memory:
        return self.state.memory

    def name_of(self, value: SSAValue) -> str:
        return self.program.value_names.get(value, "?")

    def numbered(self, key: Hashable) -> Hashable:
        """Returns the key with a count of how often it has come up, which makes it unique."""
        self._counts[key] += 1
        return key, self._counts[key]

    def number(self, value: Value) -> int:
        return expect(int, self.world.require_number(element(value, ())))

    def static_list(self, op: Operation, name: str, dynamic: Iterable[Value] = ()) -> Index:
        """Returns an attribute's numbers, and takes each dynamic one from `dynamic`."""
        numbers, rest = (
            expect(DenseArrayBase, attribute_of(op, name)).get_values(),
            iter(dynamic),
        )
        return tuple(self.number(next(rest)) if n == _DYNAMIC else int(n) for n in numbers)

    def operands(self, op: Operation) -> list[Value]:
        return [self.value(operand) for operand in op.operands]

    def value(self, value: SSAValue) -> Value:
        if (known := self.values.get(value)) is None:  # It is defined outside the function.
            name = self.name_of(value)
            known = self.values[value] = self.world.unknown(("outside", name), name, value.type)
        return known

    def run_block(self, block: Block, arguments: Sequence[Value]) -> Operation | None:
        """Runs a block up to its terminator, and returns that for the caller to run."""
        if block not in self._blocks:
            self._blocks[block] = [
                (op, self.handler_for(op), list(op.operands)) for op in ops_in(block)
            ]
        ops = self._blocks[block]
        spend_steps(len(ops))
        self.values.update(zip(block.args, arguments, strict=True))
        end, owner = block.last_op, block.parent_op()
        is_module = owner is not None and kind_of(owner) is Kind.MODULE
        if end and not end.successors and (is_module or end.results or kind_of(end) is Kind.STORE):
            end = None
        for op, handler, operands in ops if end is None else ops[:-1]:
            self.run_op(op, handler, list(map(self.value, operands)))
        return end

    def run_op(self, op: Operation, handler: Handler | None, operands: list[Value]) -> None:
        try:
            if handler is None:
                raise Unsupported
            results = handler(self, op, operands)
            self.evaluated.add(op)
        except Unsupported:
            results = self.leave_unevaluated(op, operands)
        self.values.update(zip(op.results, results, strict=True))

    def leave_unevaluated(
        self, op: Operation, operands: Sequence[Value], *, may_write: bool = True
    ) -> Sequence[Value]:
        """Records an op that cannot be evaluated, and returns new inputs as its results.

        The op is taken to read and write only the buffers that its operands lead to.
        """
        given = self.memory.reachable_from(operands)
        # A view that was not evaluated has no cells of its own, but shows those of its base.
        buffers = list(dict.fromkeys([*given, *map(self.trails.base_of, given)]))
        is_pure = effects.is_pure(op)
        signature = settings(op), tuple(op.result_types)
        is_repeatable = is_pure and not any(map(self.memory.written, buffers))
        if is_repeatable and (known := self._pure_results.get((signature, *operands))) is not None:
            return known
        spend_steps(_STEPS_OF_AN_EVENT)
        key = self.numbered(signature)
        observed: Observed = {}
        pairs = enumerate(zip(op.operands, operands, strict=False))
        # Where a store's place changes, that says more than its value does.
        for position, (operand, value) in sorted(pairs, key=lambda p: isinstance(p[1][1], Node)):
            observed |= self.observe(position, self.name_of(operand), value)
        observed |= self.observe_buffers(buffers if effects.may_read(op) else ())
        is_guess = effects.is_guessed(op) or any(isinstance(each, Aggregate) for each in operands)
        event = self.events[key] = Unevaluated(
            op, is_taken(self.graph, self.state.paths), observed, is_pure
        )
        event.hides = is_guess and effects.goes_on_with(op)
        self.trails.read(Taken(key), buffers)
        self.trails.link(Taken(key), Given(key))
        for number, region in enumerate(op.regions):
            if (entry := region.first_block) is not None and kind_of(op) is not Kind.NAMED:
                event.yielded |= self._run_once(region, entry, key, number)
        written = given if may_write and not is_pure and effects.may_write(op) else []
        if written and (targets := effects.written_operands(op)):
            written = self.memory.reachable_from(operands[targets])
        for buffer in written:
            self.memory.forget(buffer, key, is_guess=is_guess)
        self.trails.write(Given(key), written)
        if event.hides or effects.shows_its_work(op, writes=bool(written)):
            self.trails.leave(Given(key))
        results = [
            self.world.unknown((key, r.index), self.name_of(r), r.type, is_guess=is_guess)
            for r in op.results
        ]
        base = operands[0] if operands and effects.may_give_a_view(op) else None
        for each in results:
            if isinstance(each, Pointer):
                self.trails.make(Given(key), each.buffer, getattr(base, "buffer", None))
        if is_repeatable:
            self._pure_results[signature, *operands] = results
        return results

    def note_effect(self, op: Operation, operands: Sequence[Value]) -> None:
        """Records an op that the other side must run too, with the same numbers and addresses."""
        observed: Observed = {}
        for position, (operand, value) in enumerate(zip(op.operands, operands, strict=False)):
            observed |= self.observe(position, self.name_of(operand), value)
        happens = is_taken(self.graph, self.state.paths)
        self.events[self.numbered(settings(op))] = Unevaluated(op, happens, observed, False)

    def _run_once(self, region: Region, entry: Block, owner: Hashable, number: int) -> Observed:
        """Runs a region once on unknown arguments, and returns what it yields."""
        key, trails = (owner, number), self.trails
        arguments = [
            self.world.unknown((key, a.index), self.name_of(a), a.type) for a in entry.args
        ]
        for argument, value in zip(entry.args, arguments, strict=True):
            if isinstance(value, Pointer):
                trails.make(Taken(owner), value.buffer)
            elif is_float(argument) and argument.first_use is not None:
                trails.leave(Given(owner) if effects.may_carry(region) else Taken(owner))
        values, observed = self.run_region(self, region, arguments), Observed()
        for position, (name, value) in enumerate(zip(self.end_names(region), values, strict=False)):
            observed |= self.observe((key, position), name, value)
        buffers = self.memory.reachable_from(values)
        trails.read(Given(owner), buffers)
        return observed | self.observe_buffers(buffers)

    def end_names(self, region: Region) -> list[str]:
        """Returns the names of the values that the region yields."""
        ends = (block.last_op for block in region.blocks if block.last_op)
        given = [end.operands for end in ends if not end.successors and end.operands]
        returned = [each for each in given if len(each) == len(given[-1])]
        return [self.name_of(value) for value in returned[-1]] if given else []

    def observe(self, key: Hashable, name: str, value: Value) -> Observed:
        """Returns the numbers in a value, for comparison. A pointer's number is its address."""
        if isinstance(value, Node) and isinstance(value.type, Format) and value.type.is_wide:
            value = self.graph.node("truncf", FORMATS["f64"], [value])
        if isinstance(value, Node | Lanes):
            return {key: (name, value)}
        found: Observed = {}
        if isinstance(value, Aggregate):
            for at, each in value.fields.items():
                found |= self.observe((key, at), f"{name}{list(at)}", each)
            return found
        if isinstance(value, Pointer) and value.offset.reads_floats:
            found[key, "offset"] = f"(byte offset in {value.buffer.name})", value.offset
            value = Pointer(value.buffer, self.graph.constant(0))
        found[key] = name, self.world.address(value)
        others = (each for each in alternatives(value) if not isinstance(each, Pointer))
        for number, each in enumerate(others):
            found |= self.observe((key, "choice", number), name, each)
        return found

    def observe_buffers(self, buffers: Iterable[Buffer]) -> Observed:
        found: Observed = {}
        for buffer in buffers:
            for offset, cell in self.memory.written(buffer).items():
                found |= self.observe_cell((buffer.key, offset), buffer.name, offset, cell)
        return found

    def observe_cell(self, key: Hashable, name: str, offset: int, cell: Value) -> Observed:
        spend_steps()
        position = offset // byte_size(cell.type if isinstance(cell, Node) else None)
        return self.observe(key, f"{name}[{position}]", cell)
