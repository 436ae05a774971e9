"""What LLVM's optimiser says that it inlined and hoisted, read from its optimisation record."""

import math
import re
from collections import defaultdict
from collections.abc import Container
from typing import NamedTuple

from fma_dialect.graphs import postorder
from fma_tools.text.source import Position

_PLACE = r"\s+DebugLoc: +\{ File: ([^\n]*?),\s+Line: (\d+),\s+Column: (\d+) \}"
_PASSED = re.compile(r"^--- !Passed\n.*?^\.\.\.$", re.MULTILINE | re.DOTALL)
_CALLEE = re.compile(rf"- Callee: +([^\n]+)(?:{_PLACE})?")
_CALLER = re.compile(r"- Caller: +([^\n]+)")
_MOVED = re.compile(rf"- Inst: +(fmul|fadd|fsub|call){_PLACE}")


class RemarkLocation(NamedTuple):
    """A place in the source, in a form that the record and the IR agree on."""

    file: str
    line: int
    column: int

    @classmethod
    def of(cls, place: Position) -> "RemarkLocation":
        # The record gives another folder than the IR may, and quotes the name as YAML does.
        name = re.sub(r"[^A-Za-z0-9]", "", place.file.rpartition("/")[2])
        return cls(name, place.line, place.column)


class OptimiserRecord:
    """The remarks that LLVM's passes `inline` and `licm` made on one module."""

    def __init__(self, text: str, surviving: Container[str]) -> None:
        """`surviving` has the names of the functions that the optimised module defines."""
        self.moved: dict[RemarkLocation, set[str]] = defaultdict(set)
        """The opcodes that were moved out of a loop at each place, and so lost that place."""
        callers: dict[str, list[str]] = defaultdict(list)
        starts: dict[str, RemarkLocation] = {}
        for remark in _PASSED.findall(text):
            if (callee := _CALLEE.search(remark)) and (caller := _CALLER.search(remark)):
                name = callee[1].strip("'\"")
                callers[name].append(caller[1].strip("'\""))
                if callee[2]:
                    starts[name] = RemarkLocation.of(Position(callee[2], int(callee[3]), 0))
            elif moved := _MOVED.search(remark):
                self.moved[RemarkLocation.of(Position(moved[2], int(moved[3]), int(moved[4])))].add(
                    moved[1]
                )
        counts: dict[str, float] = {}
        for name in postorder(starts, lambda each: callers.get(each, ())):
            # A caller that is gone may have left its result behind, as a constant.
            inlined = (max(1, counts.get(each, math.inf)) for each in callers.get(name, ()))
            counts[name] = sum(inlined) + (name in surviving)
        self._copies: dict[RemarkLocation, float] = defaultdict(float)
        for name, start in starts.items():
            self._copies[start] += counts[name]

    def copies_of(self, function: Position) -> float:
        """How many copies there are of the source function that starts on this line."""
        return self._copies.get(RemarkLocation.of(function)._replace(column=0), 1)
