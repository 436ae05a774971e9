"""Checking that each value is defined before its uses, which xDSL's verifier does not do."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache

from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.traits import IsolatedFromAbove

from fma_dialect.control_flow import successors_of
from fma_dialect.graphs import immediate_dominators, postorder
from fma_dialect.ir import op_name, ops_in
from fma_dialect.vocabulary import is_function
from fma_tools.ir.mlir.shortcuts import operands_of

# Like MLIR, we take a single block of any other op for a graph, where order means nothing.
_ORDERED_DIALECT = re.compile(
    r"(func|scf|affine|linalg|tensor|memref|vector|gpu|llvm|omp|acc|fir|hlfir|tt)\."
)
# Between the passes of xDSL's CSL pipeline, one function uses the buffers of another.
_CSL_WRAPPER = "csl_wrapper.module"


def _is_graph(block: Block) -> bool:
    region, op = block.parent, block.parent_op()
    if region is None or op is None or region.first_block is not region.last_block:
        return False
    if not (_ORDERED_DIALECT.match(op_name(op)) or is_function(op)):
        return True
    # xDSL's e-graphs are cyclic on purpose, in whatever region they stand.
    return any(op_name(child).startswith("equivalence.") for child in block.ops)


def _block_dominance(region: Region) -> Callable[[Block, Block], bool]:
    entry, children = region.blocks[0], defaultdict(list)
    for block, parent in immediate_dominators(entry, successors_of).items():
        children[parent].append(block)
    # A block's descendants in the tree come just before it in postorder.
    spans: dict[Block, range] = {}
    for at, block in enumerate(postorder([entry], children.__getitem__)):
        spans[block] = range(min((spans[each].start for each in children[block]), default=at), at)

    def dominates(first: Block, second: Block) -> bool:
        if second not in spans:  # Anything goes in code that cannot be reached.
            return True
        return spans[second].stop in spans.get(first, ())

    return dominates


class DominanceCheck:
    """Whether each value is defined before it is used."""

    def __init__(self) -> None:
        self._defined: dict[Block, set[SSAValue]] = {}
        self._current_block: dict[Region | None, Block] = {}
        """For each region whose values the current op may use, the block that holds the op."""
        self._is_graph = cache(_is_graph)
        self._dominance: dict[Region, Callable[[Block, Block], bool]] = {}

    def first_fault(self, op: Operation) -> tuple[Operation, int] | None:
        """The first op inside `op` with an operand that is not available there, and which one."""
        if op.name == _CSL_WRAPPER:
            return None
        outer = self._current_block
        if not isinstance(op, UnregisteredOp) and op.has_trait(IsolatedFromAbove):
            self._current_block = {}
        for region in op.regions:
            for block in region.blocks:
                self._current_block[region] = block
                local = self._defined[block] = set(block.args)
                for child in ops_in(block):
                    for index, operand in enumerate(operands_of(child)):
                        if operand not in local and not self._is_available(operand):
                            return child, index
                    if child.regions and (fault := self.first_fault(child)):
                        return fault
                    local.update(child.results)
            self._current_block.pop(region, None)
        self._current_block = outer
        return None

    def _is_available(self, value: SSAValue) -> bool:
        owner = value.owner
        home = owner if isinstance(owner, Block) else owner.parent
        if home is None or home.parent is None:
            return False
        region, here = home.parent, self._current_block.get(home.parent)
        if here is None:
            return False
        if here is home:
            return value in self._defined[home] or self._is_graph(home)
        if region not in self._dominance:
            self._dominance[region] = _block_dominance(region)
        return self._dominance[region](home, here)
