"""The loops that a region's branches make."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from xdsl.ir import Block, Region

from fma_dialect.graphs import postorder, strongly_connected_components


def successors_of(block: Block) -> Sequence[Block]:
    return tuple(block.last_op.successors) if block.last_op else ()


class Cycle(NamedTuple):
    """A loop that is made of branches."""

    depth: int
    """The nesting depth, which is 1 for an outermost cycle."""
    header: Block | None
    own_blocks: list[Block]
    """The blocks that are in no inner cycle, in reverse postorder from the header."""


def nested_cycles(region: Region, max_depth: int) -> Iterator[Cycle]:
    """Yield the region's cycles, each before the cycles inside it.

    Past `max_depth`, each block stands for a cycle of its own.
    """
    position = {block: index for index, block in enumerate(region.blocks)}
    after = {block: successors_of(block) for block in position}
    before = defaultdict(list)
    for block, successors in after.items():
        for successor in successors:
            before[successor].append(block)
    pending = [(blocks, 1) for blocks in _cycles(position, after.__getitem__)]
    while pending:
        found, depth = pending.pop()
        blocks, inside = sorted(found, key=position.__getitem__), set(found)
        if depth > max_depth:
            yield from (Cycle(depth, None, [block]) for block in blocks)
            continue
        header = next((each for each in blocks if not inside.issuperset(before[each])), blocks[0])
        # What is still a cycle without the edges back to the header is an inner one.
        body = {b: [to for to in after[b] if to in inside and to is not header] for b in blocks}
        inner = _cycles(blocks, body.__getitem__)
        nested = set().union(*inner)
        backward = postorder([header], body.__getitem__)
        yield Cycle(depth, header, [block for block in reversed(backward) if block not in nested])
        pending += ((each, depth + 1) for each in inner)


def _cycles(
    blocks: Iterable[Block], after: Callable[[Block], Sequence[Block]]
) -> list[list[Block]]:
    components = strongly_connected_components(blocks, after)
    return [each for each in reversed(components) if each[1:] or each[0] in after(each[0])]
