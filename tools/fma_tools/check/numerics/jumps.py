"""Results that jump because a floor or a comparison came out otherwise.

The rewritten function is run a second time with each such decision held to what the original
made of it. What then differs is the jump, without the small change that fusing makes anyway.
"""

from collections.abc import Mapping
from functools import cached_property

import gmpy2
import numpy as np

from fma_dialect.graphs import reachable
from fma_tools.check.numerics.arithmetic import Precise, Rounded
from fma_tools.check.numerics.budget import spend
from fma_tools.check.numerics.evaluate import evaluate
from fma_tools.check.numerics.formats import Array, Format
from fma_tools.check.numerics.graph import DECISIONS, INPUT, Node, cone, readers
from fma_tools.check.numerics.kernel import Kernel, Output
from fma_tools.check.numerics.reference import PRECISIONS
from fma_tools.check.numerics.samples import Samples

_ROWS_THAT_TELL_APART = 4
_BITS_THAT_TELL_APART = 80
# Code that makes up for a decision leaves a step as small as its approximation's error.
_LARGEST_SEAM = 2.0**-8
_ULPS_OF_NOISE = 16


class Jumps:
    """Pairs the decisions of a kernel's two sides, and finds the results that they move."""

    def __init__(
        self, kernel: Kernel, ordinary: Samples, pairs: dict[Node, Node] | None = None
    ) -> None:
        self._kernel, self._ordinary = kernel, ordinary
        self._inputs: dict[Node, set[Node]] = {}
        self.pairs = self._paired_decisions() if pairs is None else pairs
        """Maps each decision that only the rewritten side has to the original's decision."""

    def within(self, part: Kernel) -> "Jumps":
        return Jumps(
            part, self._ordinary, {n: self.pairs[n] for n in part.nodes if n in self.pairs}
        )

    def _paired_decisions(self) -> dict[Node, Node]:
        """Pairs each new decision with an original one whose exact operands are the same."""
        kernel = self._kernel
        old = set(kernel.original_nodes)
        decisions = [node for node in kernel.nodes if node.kind in DECISIONS]
        if all(node in old for node in decisions):
            return {}
        operands = list({operand: None for node in decisions for operand in node.operands})
        rows = self._ordinary.pick(np.arange(min(len(self._ordinary), _ROWS_THAT_TELL_APART)))
        columns = evaluate(operands, rows, Precise(PRECISIONS[0]))
        with gmpy2.context(precision=_BITS_THAT_TELL_APART):
            prints = {n: str([+x for x in c]) for n, c in zip(operands, columns, strict=True)}
        keys = {n: (n.kind, n.type, n.setting, *map(prints.get, n.operands)) for n in decisions}
        originals = {keys[node]: node for node in reversed(decisions) if node in old}
        return {n: originals[keys[n]] for n in decisions if n not in old and keys[n] in originals}

    @property
    def needed_nodes(self) -> list[Node]:
        divisors = (new.operands[1] for new in self.pairs if new.kind == "remf")
        return [*self.pairs, *self.pairs.values(), *divisors]

    def rows_by_output(
        self, samples: Samples, results: Mapping[Node, Array]
    ) -> dict[Output, Array]:
        """Returns, for each output, the rows in which it jumps.

        `results` must hold both sides of each output, and the `needed_nodes`.
        """
        flips = {new: _flips(new, old, results) for new, old in self.pairs.items()}
        rows = np.flatnonzero(np.any([np.zeros(len(samples), bool), *flips.values()], axis=0))
        outputs = [output for output in self._kernel.outputs if output.before is not output.after]
        afters = [output.after for output in outputs]
        held = {
            new: np.where(flips[new], results[old], results[new])[rows]
            for new, old in self.pairs.items()
        }
        is_needed = len(rows) and any(each.is_float for each in afters)
        steady = evaluate(afters, samples.pick(rows) | held, Rounded()) if is_needed else []
        found, flipped = {}, {n: each[rows] for n, each in flips.items() if each.any()}
        for position, output in enumerate(outputs):
            before, after = results[output.before], results[output.after]
            if not isinstance(type_ := output.after.type, Format):
                if self._decides(output):
                    found[output] = np.flatnonzero(before != after)
            elif len(rows):
                without = steady[position]
                # Held to the original's way, it may take a root that the decision was to avoid.
                step = np.abs(after[rows] - np.where(np.isfinite(without), without, before[rows]))
                size = np.maximum(np.abs(after[rows]), np.abs(before[rows]))
                jumps = (step > _ULPS_OF_NOISE * type_.ulp(size)) & (after != before)[rows]
                is_large = step > _LARGEST_SEAM * np.maximum(size, self._usual_sizes[output.before])
                if (jumps & ~is_large).any():
                    jumps &= is_large | self._has_no_amends(output, flipped, len(rows))
                found[output] = rows[jumps]
        return found

    def without_jumps(
        self, output: Output, samples: Samples, results: Mapping[Node, Array], rows: Array
    ) -> Array:
        """Returns the rewritten result in these rows, with each decision as in the original."""
        flips = {new: _flips(new, old, results)[rows] for new, old in self.pairs.items()}
        held = {
            new: np.where(flips[new], results[old][rows], results[new][rows])
            for new, old in self.pairs.items()
            if flips[new].any()
        }
        if not held:
            return np.asarray(results[output.after][rows])
        return evaluate([output.after], samples.pick(rows) | held, Rounded())[0]

    def _decides(self, output: Output) -> bool:
        """Whether an integer output counts as a decision, and does not just carry float bits."""
        return output.after in self._kernel.integer_results or output.after in self._decided

    @cached_property
    def _decided(self) -> set[Node]:
        return readers(self._kernel.nodes, lambda n: n.kind in DECISIONS or _tests_bits(n))

    @cached_property
    def _usual_sizes(self) -> dict[Node, float]:
        befores = [output.before for output in self._kernel.outputs]
        sizes = (np.abs(c) for c in evaluate(befores, self._ordinary.values, Rounded()))
        usual = (size[np.isfinite(size) & (size > 0)] for size in sizes)
        return {
            n: float(np.median(s)) if len(s) else 0 for n, s in zip(befores, usual, strict=True)
        }

    def _has_no_amends(self, output: Output, flips: Mapping[Node, Array], count: int) -> Array:
        """Whether, in each row, a decision flipped that the code cannot be making up for.

        Code that makes up for a decision must also read the decision's inputs by another way.
        """
        read = reachable([output.after], lambda n: () if n.kind in DECISIONS else n.operands)
        spend(len(read) + len(flips))
        found = np.zeros(count, bool)
        # A remainder is itself what is left past the decision.
        for decision in (each for each in flips if each in read and each.kind != "remf"):
            if not self._inputs_of(decision) <= read.keys():
                found |= flips[decision]
        return found

    def _inputs_of(self, decision: Node) -> set[Node]:
        if decision not in self._inputs:
            spend(len(nodes := cone([decision])))
            self._inputs[decision] = {node for node in nodes if node.kind == INPUT}
        return self._inputs[decision]


def _flips(new: Node, old: Node, results: Mapping[Node, Array]) -> Array:
    first, second = results[new], results[old]
    if new.kind == "remf":
        return np.asarray(np.abs(first - second) > np.abs(results[new.operands[1]]) / 2)
    return np.asarray((first != second) & ((first == first) | (second == second)))


def _tests_bits(node: Node) -> bool:
    """Whether the node compares a float's bits, or takes its sign or exponent from them."""
    if not node.operands or node.operands[0].kind != "bitcast":
        return False
    source, shift = node.operands[0].operands[0].type, node.operands[-1].integer
    if not isinstance(source, Format):
        return False
    is_shift = node.kind in ("shrui", "shrsi") and (shift or 0) >= source.precision - 1
    return is_shift or node.kind == "cmpi"
