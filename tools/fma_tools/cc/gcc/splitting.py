"""Compiling one source under GCC in a hunt, with single FMAs split in GCC's assembly.

A file whose FMAs cannot all be split safely is one site, which GCC's own flag unfuses.
"""

import os
import re
from collections.abc import Sequence

from fma_tools.cc.gcc import aarch64, x86
from fma_tools.cc.gcc.assembly import Assembly, MachineInstruction
from fma_tools.cc.gcc.jobs import GccJob
from fma_tools.cc.gcc.keeping import Keeping
from fma_tools.cc.jobs import Job
from fma_tools.cc.messages import diagnostic
from fma_tools.cc.outcomes import Failure
from fma_tools.cc.reuse import Reuse
from fma_tools.cc.settings import Settings
from fma_tools.cc.workspace import Workspace, write_output
from fma_tools.keep.bisection import whole_file
from fma_tools.keep.lists import NOWHERE, KeepList, Place

_OLDEST, _HAS_LATE_COMBINER = 12, 15
_CALLS = "calls.txt"
# This matches any call of `fma` or of an intrinsic. A source without one is compiled only once.
_MAY_ASK_FOR_AN_FMA = re.compile(r"(?i)fma|__builtin_(?:ia32|aarch64)|\bsv\w+ \(")
_SAVES_MORE_REGISTERS = re.compile(r"\bms_abi\b|-mabi=ms|no_caller_saved_registers")


class Splitting(Keeping):
    """Runs one job of GCC's compiler proper, with the sites unfused that the hunt names."""

    def __init__(
        self, job: Job, settings: Settings, workspace: Workspace, version: int, target: str
    ) -> None:
        super().__init__(job, settings, workspace)
        self._version, self._target = version, target
        self._isa = x86 if target.startswith("x86_64") else aarch64
        self._keep = settings.keep or KeepList()

    def _compile(self) -> None:
        assert self._settings.bisection
        if self._is_listed():
            self._compile_unfused()
            return
        job, whole = self._job, whole_file(self._job.source)
        is_kept = self._settings.bisection.keeps_whole(job.source)
        by_files = self._settings.choice == "files"
        obstacle: Failure | None = None
        try:
            assembly = self._located(job, shows_messages=not (is_kept or by_files))
            splits = self._splits(assembly)
        except Failure as reason:
            obstacle = reason
            self.sites.append(whole)
        else:
            if not (is_kept or by_files):
                kept = [(fma, lines) for fma, lines in splits if fma.place in self._keep]
                write_output(job, self._isa.with_constants(assembly.with_replaced(kept)), "wb")
                return
            self.sites += [whole] if by_files and (splits or job.is_for_a_later_link) else []
        if not is_kept:
            self._run(job).report()
        elif by_files and job.is_for_a_later_link and self._keep.everything:
            # LTO stays on, or a fault of its own would be blamed on fusion.
            self._run(job.changed("-ffp-contract=off")).report()
        else:
            self._compile_unfused()
        if obstacle:  # A source that has an error gets only GCC's message.
            message = f"{self._name}: {obstacle}, so the whole file counts as one site"
            self._warn(diagnostic("note", message) + "\n")

    def _splits(self, assembly: Assembly) -> list[tuple[MachineInstruction, Sequence[str]]]:
        """Note the sites, and return the instructions that can take the place of each FMA."""
        if not (fmas := [x for x in assembly.instructions if self._isa.FMA.fullmatch(x.mnemonic)]):
            return []
        calls = self._workspace.read(self._workspace.path(_CALLS))
        asked, mixed = self._asked_for() if _MAY_ASK_FOR_AN_FMA.search(calls) else (set(), set())
        fmas = [fma for fma in fmas if fma.place not in asked or fma.place in mixed]
        self.sites += (fma.place for fma in fmas)
        if fmas and _SAVES_MORE_REGISTERS.search(" ".join((calls, *self._job.argv))):
            raise Failure("a calling convention leaves no register for a product")
        if fmas and (obstacle := self._isa.obstacle(assembly.text)):
            raise Failure(obstacle)
        return [(fma, self._lines_for(fma, mixed)) for fma in fmas]

    def _located(self, job: GccJob, *, shows_messages: bool = False) -> Assembly:
        """Compile with source lines, a free register, and machine code even under -flto."""
        is_known = re.match(r"aarch64|x86_64-(?!.*(mingw|cygwin|darwin))", self._target)
        if self._version < _OLDEST or not is_known or {"-m32", "-m16"} & set(job.argv):
            raise Failure(f"FMAs can be split only from GCC {_OLDEST} on, for x86-64 and AArch64")
        # GCC's combiner would give an FMA the line of the return or call that takes its result.
        added = [*self._isa.flags(self._version), "-fdisable-rtl-combine"]
        added += ["-fno-late-combine-instructions"] * (self._version >= _HAS_LATE_COMBINER)
        added.append(f"-fdump-tree-cfg={self._workspace.path(_CALLS)}")
        job = job.without_lto().with_source_lines().changed(*added)
        job = job.writing(path := self._workspace.path("ours.s"))

        def run() -> None:
            self._workspace.write(_CALLS, "")
            if (done := self._run(job, may_fail=True)).status:
                raise Failure("it does not compile with the flags for splitting")
            if shows_messages:
                done.report()

        Reuse(self._settings, self._workspace).run(job, run, follows_request=False)
        # gfortran's columns say little, and without them an entry suits Flang too.
        return Assembly(self._workspace.read(path), job.prefix_maps, has_columns=not job.is_fortran)

    def _asked_for(self) -> tuple[set[Place], set[Place]]:
        """Return the places of the source's explicit FMAs, and those of them that may fuse more."""
        flags = "-fno-tree-loop-vectorize", "-fno-tree-slp-vectorize", "-fdisable-tree-widening_mul"
        job = self._job.without_contraction().changed(*flags, dropped=["-ftest-coverage"])
        plain = self._located(job)
        asked = self._places_of(plain, self._isa.FMA)
        # A macro gives one place to all that it holds.
        return asked, asked & self._places_of(plain, self._isa.MULTIPLY)

    def _lines_for(self, fma: MachineInstruction, mixed: set[Place]) -> Sequence[str]:
        if fma.place == NOWHERE:
            raise Failure("an FMA has no source line")
        where = fma.place.spelled(os.curdir)
        if fma.place in mixed:
            raise Failure(f"{where} also has an FMA that the source asks for")
        lines: list[str] | None = self._isa.split(fma.mnemonic, fma.operands)
        if lines is None:
            raise Failure(f"the {fma.mnemonic} at {where} cannot be split")
        return lines

    def _places_of(self, assembly: Assembly, mnemonics: re.Pattern[str]) -> set[Place]:
        return {each.place for each in assembly.instructions if mnemonics.fullmatch(each.mnemonic)}
