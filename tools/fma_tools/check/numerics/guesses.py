"""Which results depend on a value that the program works out, and the checker had to make up."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np

from fma_tools.check.numerics import inputs, integers
from fma_tools.check.numerics.formats import Array
from fma_tools.check.numerics.graph import Node, cone, readers
from fma_tools.check.numerics.kernel import Input, Kernel, Output

CUT_LOOP = "a loop that was cut short"
REDRAWS = 8
_TELLING_INTEGERS = (0, 1, -1)


class Guesses:
    """The made-up inputs of a kernel, less those whose value or range the user has given."""

    def __init__(self, kernel: Kernel, is_vouched_for: Callable[[str], bool]) -> None:
        def is_guess(each: Input) -> bool:
            return each.is_guess and not is_vouched_for(each.name)

        self._kernel = kernel
        self._inputs = {node: each for node, each in kernel.inputs.items() if is_guess(each)}
        self.sizes = [each.family for each in kernel.fixed if is_guess(each)]
        """The guesses that became loop bounds or indices. Any result may depend on them."""

    @cached_property
    def _readers(self) -> set[Node]:
        return readers(self._kernel.nodes, self._inputs.__contains__) if self._inputs else set()

    def reach(self, output: Output) -> bool:
        return bool(self.sizes) or not self._readers.isdisjoint(output[1:])

    def behind(self, output: Output) -> list[str]:
        read = (self._inputs[node].family for node in cone(output[1:]) if node in self._inputs)
        return list(dict.fromkeys([*self.sizes, *read]))

    def redrawn(self, rows: Mapping[Node, Array], count: int) -> dict[Node, Array]:
        """Repeats each row `REDRAWS` times, with other guesses each time."""
        values = {node: np.repeat(column, REDRAWS) for node, column in rows.items()}
        others = inputs.ordinary(Kernel(inputs=self._inputs), REDRAWS, np.random.default_rng(0), {})
        for node, column in others.values.items():
            if isinstance(node.type, int):
                column[: len(_TELLING_INTEGERS)] = integers.wrap(
                    np.array(_TELLING_INTEGERS), node.type
                )
            values[node] = np.tile(column, count)
        return values
