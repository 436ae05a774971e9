"""Running a function on both sides, and pairing what comes out."""

import math
import sys
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import numpy as np
from xdsl.ir import Operation

from fma_dialect.ir import op_name
from fma_dialect.vocabulary import Kind, kind_of
from fma_tools.check.numerics.budget import TooLong, left, spend
from fma_tools.check.numerics.graph import POISON, Node, cone
from fma_tools.check.numerics.kernel import Input, Kernel, Output
from fma_tools.check.symbolic.bits import floats_in
from fma_tools.check.symbolic.branches import run_region
from fma_tools.check.symbolic.handlers import handler_for
from fma_tools.check.symbolic.machine import Frame, Limits, Machine, Observed
from fma_tools.check.symbolic.program import Program, described, is_used
from fma_tools.check.symbolic.state import NeverReturns, is_taken
from fma_tools.check.symbolic.trails import Given, Stage, Taken
from fma_tools.check.symbolic.values import Index, Lanes, index_at
from fma_tools.check.symbolic.world import Restart, Sizes, World

_MAX_LANES = 2048
_ALWAYS_RUN = 8
"""Up to this many lanes or cells are all run. Beyond that, only one of each form is."""
_MAX_FORM = 400
_SHORT_LOOP, _LATE_RESTART = 2, 4000
# An element is worked out through every op on its way, each a few calls deep.
_RECURSION_LIMIT = 400_000
_Shaped = tuple[str, Lanes, Lanes, tuple[Node, Node]]


class NotComparable(Exception):
    """The two sides cannot be compared, and the message says why."""


@dataclass
class Pairing:
    """The kernel that came of running both sides, and the machines that ran them."""

    kernel: Kernel
    sides: tuple[Machine, Machine]
    lost_in: set[str] = field(default_factory=set)
    """The calls and ops that take a changed value, and whose result had to be guessed."""
    has_unknown_callee: bool = False
    lanes_left_out: int = 0
    has_unseen_constants: bool = False
    """Whether the two have different constants, of which not every element was run."""


def paired(
    functions: tuple[Operation, Operation],
    programs: tuple[Program, Program],
    sizes: Sizes,
    limits: Limits,
) -> Pairing:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    short = limits._replace(iterations=_SHORT_LOOP, counted_iterations=_SHORT_LOOP)
    current, budget = limits, left()
    while True:
        world = World(sizes, programs[0].data_layout)
        budget.steps = limits.steps
        try:
            before, after = (Machine(world, p, current, handler_for, run_region) for p in programs)
            pairing = _Pairer(before, after).pair(*functions)
        except Restart:
            # More restarts may follow, and short loops get to them sooner.
            is_late = limits.steps - budget.steps > _LATE_RESTART
            current = short if is_late and limits.iterations > _SHORT_LOOP else current
            continue
        except NotComparable:
            if current is limits:
                raise
        finally:
            budget.steps = math.inf
        if current is limits and not world.has_new_floats:
            return pairing
        current = limits


class _Pairer:
    def __init__(self, before: Machine, after: Machine) -> None:
        self._sides, self._world, self._graph = (before, after), before.world, before.graph
        self._result = Pairing(Kernel(), self._sides)
        self._lanes: list[tuple[tuple[Stage, str] | None, _Shaped]] = []
        self._changed: set[tuple[Stage, str]] = set()
        self._seen: set[Hashable] = set()
        self._changed_heap: set[str] = set()

    def pair(self, old: Operation, new: Operation) -> Pairing:
        before, after = self._sides
        returned = [self._run(before, old)]
        left().steps += after.limits.steps
        returned.append(self._run(after, new))
        ends = tuple(end for end, _ in returned)
        self._add_all("the results", returned[0][1], returned[1][1], (ends[0], ends[1]), True)
        self._add_memory((ends[0], ends[1]))
        differing = list(self._differing_elements())
        notable = [*differing, *before.notable_lanes, *after.notable_lanes]
        paired_events: set[Hashable] = set()
        # The body of a linalg op runs only when an element is asked for, and may add events.
        while self._lanes or paired_events != before.events.keys() | after.events.keys():
            for key in [k for k in before.events | after.events if k not in paired_events]:
                paired_events.add(key)
                self._add_event(key)
            lanes, self._lanes = self._lanes, []
            for number, (stage, each) in enumerate(lanes):
                if self._add_lanes(*each, notable, share=len(lanes) - number) and stage:
                    self._changed.add(stage)
        if _order_of_calls(before) != _order_of_calls(after):
            raise NotComparable("calls outside the module come in another order on each side")
        result, contents = self._result, before.first_contents
        trails, read = before.trails, contents.buffers_read
        unchecked = trails.unchecked(contents.read_from, read)
        result.lost_in.update(trails.lost_between_views(before.memory, after.memory, read))
        result.lost_in |= {name for stage, name in self._changed if stage in unchecked}
        is_partial = result.lanes_left_out or before.cuts or after.cuts
        result.has_unseen_constants = bool(differing and is_partial)
        result.kernel.cuts = [
            is_taken(self._graph, s.paths_cut) for s in self._sides if s.paths_cut
        ]
        result.kernel.inputs, result.kernel.fixed = self._inputs(), self._world.fixed_inputs
        # A pointer that had to be guessed may lead to what was stored through another.
        inputs = result.kernel.inputs.items()
        if any(node.is_float and each.is_guess and each.is_element for node, each in inputs):
            result.lost_in |= {f"the memory from {name}" for name in self._changed_heap}
        return result

    def _run(self, machine: Machine, function: Operation) -> tuple[Node, Observed]:
        """Runs one side, and gives the condition under which it returns, with its results."""
        region = function.regions[0]
        arguments = [
            self._world.unknown(each.index, machine.name_of(each), each.type)
            for each in region.blocks[0].args
        ]
        machine.calls.append(Frame(function, []))
        try:
            values = run_region(machine, region, arguments)
        except NeverReturns:
            return self._graph.constant(0, 1), {}
        observed: Observed = {}
        # LLVM's names mean nothing to the one who wrote the source.
        is_llvm = op_name(function) == "llvm.func"
        names = ["(returned)"] if is_llvm else machine.end_names(region)
        for position, pair in enumerate(zip(names, values, strict=False)):
            observed |= machine.observe(position, *pair)
        observed |= machine.observe_buffers(
            b for b in machine.memory.reachable_from(values) if b.is_local
        )
        return is_taken(self._graph, machine.state.paths), observed

    def _add_memory(self, ends: tuple[Node, Node]) -> None:
        memories = [side.memory for side in self._sides]
        for buffer in dict.fromkeys(b for each in memories for b in each.buffers()):
            cells = memories[1].written(buffer) | memories[0].written(buffer)
            forms: set[Hashable] = set()
            is_sampled = len(cells) > _ALWAYS_RUN and not self._world.sizes.are_given
            for offset in () if buffer.is_local else sorted(cells):
                values = [each.value_like(buffer, offset, cells[offset]) for each in memories]
                first, second = values
                if isinstance(first, Node) and isinstance(second, Node):
                    if is_sampled:
                        if (form := _form(first, second)) in forms:
                            continue
                        forms.add(form)
                    if buffer.is_guess and first is not second:
                        self._changed_heap.add(buffer.name.partition("#")[0])
                old, new = (self._sides[0].observe_cell(0, buffer.name, offset, v) for v in values)
                self._add_all(f"the contents of {buffer.name}", old, new, ends, True)

    def _add_event(self, key: Hashable) -> None:
        old, new = (side.events.get(key) for side in self._sides)
        if old is None or new is None:
            event = old or new
            assert event is not None
            # A dead op may go, but then nothing must read what it gave.
            if not event.is_pure or is_used(event.op):
                raise NotComparable(
                    f"ops that cannot be evaluated differ between the two, at {described(event.op)}"
                )
            return
        name = described(old.op)
        self._result.has_unknown_callee |= kind_of(old.op) is Kind.CALL and name == op_name(old.op)
        happens = (old.happens, new.happens)
        if old.is_pure:
            happens = (old.happens, old.happens)
        self._add(f"(whether {name} runs)", *happens)
        if old.hides and kind_of(old.op) is Kind.LOAD:
            # Another place may well hold the same value.
            differs = self._world.input((key, "differs"), "(what is loaded)", 1, is_guess=True)
            first, second = (self._graph.node("andi", 1, (each, differs)) for each in happens)
            happens = first, second
        what = f"the operands of {name}"
        self._add_all(what, old.observed, new.observed, happens, stage=(Taken(key), name))
        self._add_all(what, old.yielded, new.yielded, happens, stage=(Given(key), name))

    def _add_all(
        self,
        what: str,
        old: Observed,
        new: Observed,
        when: tuple[Node, Node],
        leaves: bool = False,
        stage: tuple[Stage, str] | None = None,
    ) -> None:
        """Pairs values. `leaves` marks results and stores, and `stage` is the op that gets them."""
        if old.keys() != new.keys():
            raise NotComparable(f"{what} have another form on each side")
        for key, (name, first) in old.items():
            second = new[key][1]
            if isinstance(first, Node) and isinstance(second, Node):
                self._add(name, first, second, when, is_result=leaves and isinstance(key, int))
                self._changed.update([stage] if stage and first is not second else ())
            elif isinstance(first, Lanes) and getattr(second, "shape", None) == first.shape:
                assert isinstance(second, Lanes)
                self._lanes.append((stage, (name, first, second, when)))
            else:
                raise NotComparable(f"{what} have another shape on each side")

    def _add(
        self,
        name: str,
        old: Node,
        new: Node,
        when: tuple[Node, Node] | None = None,
        *,
        is_result: bool = False,
    ) -> None:
        """Adds an output. A float's bits count as an integer only where they are a result."""
        if old.type != new.type:
            raise NotComparable(f"{name} has another type on each side")
        parts = [floats_in(self._graph, each) if old.reads_floats else [] for each in (old, new)]
        if parts[0] and [each.type for each in parts[0]] == [each.type for each in parts[1]]:
            for number, (first, second) in enumerate(zip(*parts, strict=True)):
                self._add(f"{name}.{number}", first, second, when)
            return
        is_integer = is_result and old.type in (32, 64) and old.kind != "trunci"
        if old.kind == new.kind == "bitcast" and not (is_integer or old.is_float):  # noqa: SIM102
            if old.operands[0].type == new.operands[0].type:
                old, new = old.operands[0], new.operands[0]
        is_computed = old.reads_floats and bool(old.operands)
        if old.kind == POISON or (old is new and not is_computed) or (old, new, when) in self._seen:
            return
        self._seen.add((old, new, when))
        if when is not None:
            zero = self._graph.constant(0, old.type)
            old, new = (
                self._graph.select(when[0], old, zero),
                self._graph.select(when[1], new, zero),
            )
        self._result.kernel.outputs.append(Output(name, old, new))
        if is_integer:
            self._result.kernel.integer_results.add(new)

    def _add_lanes(
        self,
        name: str,
        old: Lanes,
        new: Lanes,
        when: tuple[Node, Node],
        notable: list[tuple[Index, Index]],
        share: int,
    ) -> bool:
        """Adds lanes within `1 / share` of the steps, and returns whether any lane differs."""
        total, budget = math.prod(old.shape), left()
        if old.is_uniform and new.is_uniform and total:
            corner = (0,) * len(old.shape)
            self._add(name, old.at(corner), new.at(corner), when)
            return old.at(corner) is not new.at(corner)
        spread = np.linspace(0, total - 1, min(total, _MAX_LANES)).astype(int).tolist()
        # In an order that covers the whole range early, as the steps may run out.
        spread.sort(key=lambda position: format(position, "064b")[::-1])
        first = [index for shape, index in notable if shape == old.shape][:_MAX_LANES]
        stop = budget.steps * (1 - 1 / (2 * share))
        done: dict[Index, tuple[Node, Node]] = {}
        for index in (*first, *(index_at(position, old.shape) for position in spread)):
            try:
                done[index] = old.at(index), new.at(index)
            except TooLong:
                if not done:
                    raise
            if budget.steps < stop:
                break
        self._result.lanes_left_out += total - len(done)
        by_form: dict[Hashable, Index] = {}
        for index in sorted(done):
            by_form.setdefault(index if total <= _ALWAYS_RUN else _form(*done[index]), index)
        for index in by_form.values():
            self._add(name + str(list(index) or "").replace(" ", ""), *done[index], when)
        return any(first is not second for first, second in done.values())

    def _differing_elements(self) -> Iterator[tuple[Index, Index]]:
        """Yields the places where the sides' constants differ, other than by the overall sign."""
        old, new = (list(side.arrays.values()) for side in self._sides)
        known = {(sign * array).tobytes() for _, array in old for sign in (1, -1)}
        for shape, array in new:
            if array.tobytes() not in known:
                alike = (
                    np.flatnonzero(each != array) for _, each in old if len(each) == len(array)
                )
                positions = min(alike, key=len, default=np.zeros(1, int))
                yield from ((shape, index_at(int(at), shape)) for at in positions[:_ALWAYS_RUN])

    def _inputs(self) -> dict[Node, Input]:
        world, used = self._world, {*self._result.kernel.nodes, *cone(self._result.kernel.cuts)}
        inputs = [(n, each) for n, each in world.inputs.items() if each.is_argument or n in used]
        families = Counter(each.family for _, each in inputs)
        first_places: dict[str, int] = {}
        for _, each in inputs:
            first_places.setdefault(each.family, len(first_places))
        inputs.sort(key=lambda pair: (not pair[1].is_argument, first_places[pair[1].family]))

        def shown(each: Input) -> Input:
            is_alone = families[each.family] == 1 and not each.name[len(each.family) :].strip(
                "[0,]"
            )
            return each._replace(name=each.family) if is_alone else each

        return {node: shown(each) for node, each in inputs}


def _order_of_calls(machine: Machine) -> list[Hashable]:
    """Returns, in order, the calls that always run and are made for their effects alone."""
    return [
        key
        for key, event in machine.events.items()
        if kind_of(event.op) is Kind.CALL and event.happens.integer and not is_used(event.op)
    ]


def _form(old: Node, new: Node) -> Hashable:
    """Returns a key that is equal for two lanes that differ only in which inputs they read."""
    numbers: dict[Node, int] = {}
    form: list[Hashable] = []
    pending = [new, old]
    while pending and len(form) < _MAX_FORM:
        if (node := pending.pop()) in numbers:
            form.append(numbers[node])
            continue
        numbers[node] = len(numbers)
        form.append(node.outline)
        pending += node.operands
    spend(len(form))
    return tuple(form)
