"""A module together with the text that it was read from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriterListener

from fma_dialect.ir import walk
from fma_dialect.vocabulary.data_layout import GlobalValue
from fma_tools.text.source import InputError, Position, Source


@dataclass
class Document(ABC):
    """What the commands need of an input, whatever its language."""

    ctx: Context
    module: ModuleOp
    source: Source
    warnings: list[tuple[Position, str]] = field(default_factory=list, kw_only=True)
    _stand_ins: dict[Operation, Operation | None] = field(default_factory=dict, kw_only=True)

    @abstractmethod
    def _is_written(self, op: Operation) -> bool: ...

    @abstractmethod
    def _hand_over(self, successors: Mapping[SSAValue, SSAValue]) -> None:
        """Give each replaced value's name and place in the text to the value that succeeds it."""

    @property
    @abstractmethod
    def value_names(self) -> Mapping[SSAValue, str]: ...

    @abstractmethod
    def position(self, op: Operation) -> Position:
        """Where the op stands in the input. A new op stands where the one that it replaced did."""

    @abstractmethod
    def origin(self, op: Operation) -> str | None:
        """The op's own source location, if it has one."""

    @abstractmethod
    def text(self) -> str: ...

    @abstractmethod
    def own_places(self, op: Operation) -> list[Position]:
        """The op's places in the program's source. One that was merged from several has several."""

    def place_of(self, op: Operation) -> Position | None:
        """Return the place that all the copies of the op's source expression share.

        A place without a column does not count, since a whole line is too coarse.
        """
        return next((place for place in self.own_places(op) if place.column), None)

    def inlined_at(self, op: Operation) -> list[Position]:
        """Return the place of each call that the op was inlined through."""
        return []

    @property
    @abstractmethod
    def source_folder(self) -> str:
        """The folder at which the relative paths in the ops' source places start."""

    def main_sources(self) -> set[str] | None:
        """The files that were compiled, without headers, if the input tells them apart."""
        return None

    @abstractmethod
    def definitions(self) -> dict[str, str]:
        """Map the name of each definition that is no op, such as a resource, to its text."""

    def function_place(self, function: Operation) -> Position | None:
        """Return the place in the source at which a function starts."""
        return next(iter(self.own_places(function)), None)

    def global_value(self, name: str) -> GlobalValue:
        """Return the initial value of a global that the input defines without an op."""
        return GlobalValue()

    def unread_functions(self) -> list[str]:
        """Return the names of the functions whose float code could not be read into ops."""
        return []

    def error(self, op: Operation, message: str) -> InputError:
        return InputError.at(self.position(op), message)

    def take_warnings(self) -> str:
        """Return the warnings as lines for stderr, and forget them."""
        lines = "".join(f"{place}: warning: {message}\n" for place, message in self.warnings)
        self.warnings.clear()
        return lines

    @contextmanager
    def following_changes(self) -> Iterator[PatternRewriterListener]:
        """A listener for a rewriter, by which a new op takes the name and place of the old one."""
        unclaimed: set[Operation] = set()
        successors: dict[SSAValue, SSAValue] = {}
        originals: dict[SSAValue, SSAValue] = {}

        def note_replacement(op: Operation, values: Sequence[SSAValue | None]) -> None:
            for old, new in zip(op.results, values, strict=True):
                if isinstance(new, OpResult) and new.op in unclaimed:
                    unclaimed.remove(new.op)
                    self._stand_ins[new.op] = self.written_as(op)
                    originals[new] = originals.get(old, old)
                    successors[originals[new]] = new

        yield PatternRewriterListener(
            operation_insertion_handler=[unclaimed.add],
            operation_replacement_handler=[note_replacement],
        )
        if successors:
            self._hand_over(successors)

    def note_new_ops(self) -> None:
        """Fix the positions of the ops that passes made, before the next pass erases them."""
        new = (op for op in walk(self.module) if not self._is_written(op))
        self._stand_ins.update({op: self.written_as(op) for op in new})

    def written_as(self, op: Operation | None) -> Operation | None:
        """The op of the input that this one is, or stands for."""
        while op is not None and not self._is_written(op):
            if op in self._stand_ins:
                return self._stand_ins[op]
            # A helper op has no place of its own, and takes that of its user.
            for user in (use.operation for result in op.results for use in result.uses):
                if known := user if self._is_written(user) else self._stand_ins.get(user):
                    return known
            op = op.parent_op()
        return op
