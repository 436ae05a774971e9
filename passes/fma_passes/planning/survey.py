"""One walk over the module that notes each op's order, function and loop."""

from collections import defaultdict
from dataclasses import dataclass, field

from xdsl.ir import Block, Operation, Region, SSAValue

from fma_dialect.ir import has_hidden_body, is_function, op_name, ops_in

# Any other op's region is taken for a loop.
_RUNS_AT_MOST_ONCE = frozenset(
    {
        "builtin.module",
        "scf.if",
        "scf.index_switch",
        "scf.execute_region",
        "affine.if",
        "memref.alloca_scope",
    }
)
# Each level costs a search. Deeper than this, every block counts as a loop of its own.
_MAX_CYCLE_DEPTH = 16


@dataclass(eq=False)
class Loop:
    parent: "Loop | None"
    op: Operation | None
    """None for a cycle of branches."""
    innermost: bool = True
    ops: list[Operation] = field(default_factory=list)
    """The ops of one iteration, without those of inner loops."""

    def __post_init__(self) -> None:
        if self.parent is not None:
            self.parent.innermost = False


@dataclass(frozen=True)
class Place:
    function: Operation
    loop: Loop | None


class Survey:
    """The bodies of named linalg ops are left out, so no pass sees them."""

    def __init__(self, root: Operation) -> None:
        self.order: dict[Operation, int] = {}
        self.loops: list[Loop] = []
        self.places: dict[Block | None, Place] = {root.parent: Place(root, None)}
        self.by_name: dict[str, list[Operation]] = defaultdict(list)
        stack = [(iter([root]), self.places[root.parent])]
        while stack:
            ops, place = stack[-1]
            for op in ops:
                self.order[op] = len(self.order)
                self.by_name[op_name(op)].append(op)
                if place.loop is not None:
                    place.loop.ops.append(op)
                if op.regions and not has_hidden_body(op):
                    self._enter(op, place)
                    blocks = [block for region in op.regions for block in region.blocks]
                    stack += ((iter(ops_in(b)), self.places[b]) for b in reversed(blocks))
                    break
            else:
                stack.pop()

    def named(self, *names: str) -> list[Operation]:
        """The ops with these names, in program order."""
        found = [op for name in names for op in self.by_name.get(name, ())]
        return sorted(found, key=self.order.__getitem__) if len(names) > 1 else found

    def loop_of(self, value: SSAValue) -> Loop | None:
        owner = value.owner
        place = self.places.get(owner if isinstance(owner, Block) else owner.parent)
        return place.loop if place else None

    def repeats_more(self, user: Operation, definition: Operation) -> bool:
        """Whether `user` is in a loop that `definition` is outside of."""
        if user.parent is definition.parent:
            return False
        wanted, loop = self.places[user.parent].loop, self.places[definition.parent].loop
        while loop is not wanted and loop is not None:
            loop = loop.parent
        return loop is not wanted

    def _enter(self, op: Operation, outer: Place) -> None:
        if is_function(op):
            place = Place(op, None)
        elif op_name(op) in _RUNS_AT_MOST_ONCE:
            place = outer
        else:
            self.loops.append(Loop(outer.loop, op))
            place = Place(outer.function, self.loops[-1])
        for region in op.regions:
            self.places.update(dict.fromkeys(region.blocks, place))
            if region.first_block is not region.last_block:
                self._find_branch_cycles(region, place)

    def _find_branch_cycles(self, region: Region, place: Place) -> None:
        import networkx  # Slow to import, and most files have no branches.

        from fma_dialect.control_flow import branch_graph

        blocks = list(region.blocks)
        pending = [(branch_graph(region), place.loop, 1)]
        while pending:
            graph, outer, depth = pending.pop()
            for cycle in networkx.strongly_connected_components(graph):
                entries = [n for n in cycle if not cycle.issuperset(graph.predecessors(n))]
                header = min(entries or cycle)
                if len(cycle) == 1 and not graph.has_edge(header, header):
                    continue
                if depth > _MAX_CYCLE_DEPTH:
                    for n in cycle:
                        self.places[blocks[n]] = Place(place.function, Loop(outer, None))
                    continue
                inner = Place(place.function, Loop(outer, None))
                self.places.update((blocks[n], inner) for n in cycle)
                # What is still a cycle without the edges back to the header is an inner loop.
                body = networkx.DiGraph(
                    (n, after) for n in cycle for after in graph[n] if after in cycle
                )
                body.remove_edges_from(list(body.in_edges(header)))
                pending.append((body, inner.loop, depth + 1))
