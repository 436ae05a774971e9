"""One function before and after, as expressions of the same inputs."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from xdsl.ir import Operation

from fma_tools.check.numerics.graph import Node, cone


class Output(NamedTuple):
    """A number that leaves the function, as each side computes it."""

    name: str
    before: Node
    after: Node


def family_of(name: str) -> str:
    """Returns an input's name without the element's index, such as `x` for `x[2]`."""
    return name.partition("[")[0]


class Input(NamedTuple):
    """A number that enters the function, as the user is shown it."""

    name: str
    is_argument: bool = False
    """Whether the input is a scalar argument, and not an element or an op's result."""
    is_element: bool = False
    is_guess: bool = False
    """Whether the program computes the input, in a way that the checker did not follow."""

    @property
    def family(self) -> str:
        return family_of(self.name)


@dataclass
class Kernel:
    """The outputs of one run of both sides, and the inputs that they read."""

    outputs: list[Output] = field(default_factory=list)
    inputs: dict[Node, Input] = field(default_factory=dict)
    """The inputs by node, with the arguments first."""
    fixed: dict[Input, int] = field(default_factory=dict)
    """The integer inputs that bound a loop or index memory. Here they are constants."""
    integer_results: set[Node] = field(default_factory=set)
    """The outputs that are returned or stored as integers, even if they hold a float's bits."""
    cuts: list[Node] = field(default_factory=list)
    """The conditions under which a side was cut short in a loop that ends on a float."""

    @property
    def changed(self) -> bool:
        return any(output.before is not output.after for output in self.outputs)

    @property
    def roots(self) -> list[Node]:
        return [node for output in self.outputs for node in (output.before, output.after)]

    @cached_property
    def nodes(self) -> list[Node]:
        return cone(self.roots)

    @cached_property
    def original_nodes(self) -> list[Node]:
        return cone(output.before for output in self.outputs)

    @cached_property
    def only_unfuses(self) -> bool:
        """Whether the original has an FMA that is gone, and no FMA is new."""
        kept = set(cone(output.after for output in self.outputs))
        return not self.sites and any(n.kind == "fma" for n in self.nodes if n not in kept)

    @cached_property
    def sites(self) -> dict[Node, Operation]:
        """The FMAs that only the rewritten side has."""
        old = set(self.original_nodes)
        return {n: n.op for n in self.nodes if n.kind == "fma" and n.op and n not in old}
