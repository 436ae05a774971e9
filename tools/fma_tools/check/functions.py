"""Checking each function of one file, or of two."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from tqdm import tqdm
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from fma_dialect.ir import op_name
from fma_dialect.permission import NONE, flag_set
from fma_passes import Reason
from fma_passes.base import FloatPass, PlannedPass
from fma_passes.cost.targets import AUTO_TARGET
from fma_passes.options import assumed_flags
from fma_tools.check import survey
from fma_tools.check.compiler_fusion import (
    compiler_policy,
    each_choice_of_product,
    is_constrained_site,
)
from fma_tools.check.names import is_called
from fma_tools.check.numerics.formats import Array
from fma_tools.check.numerics.search import Search
from fma_tools.check.points import run_points
from fma_tools.check.project.units import Unit
from fma_tools.check.records import Record, Recorder
from fma_tools.check.runs import Runs
from fma_tools.check.symbolic.library import library_function
from fma_tools.check.symbolic.long_double import has_long_double
from fma_tools.check.symbolic.program import Program, settings
from fma_tools.check.symbolic.values import scalar_type
from fma_tools.check.verdicts import ITERATIONS, SAMPLES, SIZES, FunctionCheck, Verdict
from fma_tools.ir.document import Document
from fma_tools.ir.functions import TOP_LEVEL, functions
from fma_tools.ir.mlir.external import JAX
from fma_tools.ir.mlir.reader import Reader, full_context
from fma_tools.ir.reading import parse
from fma_tools.keep.format import read_keep_lists
from fma_tools.keep.lists import Entry, KeepList, Place
from fma_tools.keep.marking import Places, apply_keep_list
from fma_tools.pipeline.passes import parse_passes, run_passes
from fma_tools.pipeline.remark_log import RemarkLog
from fma_tools.text.files import Bytecode
from fma_tools.text.source import Position, Source

_FOR_WHOLE_LOOPS = 3
"""The factor by which the budget grows where each loop may have to run to its end."""
_CONSTRAINED = (
    "a constrained fmuladd or sum may be fused, and is not evaluated; "
    "compile without FENV_ACCESS, -ffp-exception-behavior and -frounding-math to check it"
)


@dataclass
class FileResult:
    """All that was found in one file, in a form that a worker can send back."""

    records: list[Record] = field(default_factory=list)
    errors: list[Array] = field(default_factory=list)
    """The errors in ulps for the plot, with one array for each record."""
    functions: list[str] = field(default_factory=list)
    order: list[int] = field(default_factory=list)
    """The indices of the records, in the order of checking. `records` is in file order."""
    evaluated_ops: int = 0
    takes_points: bool = False
    to_keep: list[Place] = field(default_factory=list)
    warnings: str = ""
    error: str | None = None


class FileCheck:
    """Reads and rewrites one input, and finds the functions that this changed."""

    def __init__(
        self,
        sources: Sequence[Source | Bytecode],
        args: argparse.Namespace,
        names: Sequence[str],
        kept: Sequence[Place],
    ) -> None:
        self._args, passes = args, parse_passes(args.passes)
        reader = Reader(full_context(), via=args.via, find_positions=True)
        before = after = parse(reader, sources[0], whole=True)
        if args.passes or args.compares:
            after = parse(reader, sources[-1], whole=True)
        apply_keep_list(after, read_keep_lists(args.keep))
        if kept:
            Places(after).mark(KeepList([Entry((site,), Position("")) for site in kept]))
        self._documents: tuple[Document, Document] = before, _rewritten(after, passes)
        old, new = (
            Program(d.module, d.value_names, d.definitions(), d.global_value)
            for d in self._documents
        )
        self._programs = old, new
        new.fusion = compiler_policy(after.module) if after is before else None
        self._only_rounding = not args.compares and all(isinstance(p, PlannedPass) for p in passes)
        assumed = (assumed_flags(each.assume) for each in passes if isinstance(each, FloatPass))
        flags = NONE.union(*filter(None, assumed), flag_set(*["nsz"] * args.no_signed_zeros))
        self._search = Search(
            args.samples, args.seed, dict(args.range), flags, args.fail_on, after is not before
        )
        self._old, self._new = (functions(document.module) for document in self._documents)
        if names or getattr(before, "tool", None) == JAX:
            old.value_names = {**old.value_names, **_names_as_in_jax(self._old, names)}
            new.value_names = {**new.value_names, **_names_as_in_jax(self._new, names)}
        self._differing_text = self._first_differing_definition()
        self._differing = {name for name in self._old | self._new if self._differs(name)}
        by_name, self._by_pointer = self._changed_functions()
        self._changed = by_name | self._by_pointer
        # Two files are compared as they are written, whatever a back end then does to both.
        own = () if args.compares else self._old.items()
        strict = [name for name, ops in own if any(map(is_constrained_site, ops))]
        self._constrained = survey.reaching(strict, self._old, old)[0] if strict else set()

    def _first_differing_definition(self) -> str | None:
        old, new = (program.definitions for program in self._programs)
        return next((name for name in {**old, **new} if old.get(name) != new.get(name)), None)

    def _changed_functions(self) -> tuple[set[str], set[str]]:
        """Returns two sets of the functions whose results may have changed.

        The first holds the functions whose code differs, with their callers. The second holds the
        functions that may call one of those through a pointer.
        """
        pending = list(self._differing)
        if self._differing_text or TOP_LEVEL in pending:  # Any function may read a global.
            pending += (name for name, ops in self._old.items() if survey.has_floats(ops))
        return survey.reaching(pending, self._old, self._programs[0])

    def _differs(self, name: str) -> bool:
        old, new = self._old.get(name, ()), self._new.get(name, ())
        if fusion := self._programs[1].fusion:
            return any(survey.takes_products(op) and fusion.permits(op) for op in new)
        return survey.fingerprint(old) != survey.fingerprint(new)

    def run(self, unit: Unit, tell: Callable[[Record], None] | None) -> FileResult:
        args, (before, after) = self._args, self._documents
        unread = [f"@{name}" for name in before.unread_functions()]
        names = [*(self._old | self._new), *unread]
        names = [name for name in names if unit.functions is None or name in unit.functions]
        result = FileResult(functions=names, warnings=after.take_warnings())
        if args.function:
            names = [name for name in names if any(is_called(name, each) for each in args.function)]
        names = [name for name in names if name in unread or self._matters(name)]
        recorder, done = Recorder(before, after, args, unit.source), {}
        # The small functions that hold the sites are the quickest to answer, and say the most.
        order = sorted(names, key=lambda n: (n not in self._differing, len(self._old.get(n, ()))))
        for name in tqdm(order, unit="function", leave=False, disable=None if tell else True):
            ops = self._old.get(name, [])
            verdict = self._surveyed(name, ops, name in unread)
            record = recorder.record(name, (ops or [before.module])[0], verdict)
            done[name] = record, [verdict.comparison.all_errors()] if args.plot else []
            result.evaluated_ops += sum(map(survey.computes, ops))
            result.takes_points |= verdict.takes_points
            if tell:
                tell(record)
        positions = {name: position for position, name in enumerate(names)}
        result.order = [positions[name] for name in order]
        result.records = [done[name][0] for name in names]
        result.errors = [errors for name in names for errors in done[name][1]]
        return result

    def _matters(self, name: str) -> bool:
        if name in self._changed or name in self._constrained:
            return True
        if name == TOP_LEVEL and self._differing_text:
            return True
        ops = self._old.get(name, [])
        return bool(
            ops and ops[0].regions and ops[0].regions[0].first_block and survey.has_floats(ops)
        )

    def _surveyed(self, name: str, ops: Sequence[Operation], is_unread: bool) -> Verdict:
        if is_unread:
            return Verdict(problem="its text could not be followed")
        verdict = self._verdict(name)
        if name == TOP_LEVEL and self._differing_text and not verdict.problem:
            verdict.problem = f"'{self._differing_text}' is defined differently on each side"
        if name in self._constrained and not verdict.problem:
            verdict.problem = _CONSTRAINED
        ops = [op for op in ops if not _is_evaluated(op, verdict)]
        verdict.unevaluated = survey.unevaluated(ops, self._programs[0])
        verdict.outside_calls = survey.outside_calls(ops, self._programs[0])
        return verdict

    def _verdict(self, name: str) -> Verdict:
        args, is_same = self._args, name not in self._changed
        if name not in self._old or name not in self._new:
            return Verdict(problem="the function is on one side only")
        old, new = self._old[name], self._new[name]
        if not is_same and (problem := _difference_in_heads(old[0], new[0], args)):
            return Verdict(problem=problem)
        needs_names = args.at or any(name for name, _ in args.range)
        if not old[0].regions[0].first_block or (is_same and not needs_names):
            return Verdict()
        scale = max(args.samples / SAMPLES, 1) * max(args.iterations / ITERATIONS, 1)
        scale *= _FOR_WHOLE_LOOPS if args.at or args.compares else 1
        budget = args.budget * 1e6 * scale
        check = FunctionCheck(
            (old, new),
            self._programs,
            self._search,
            args.iterations,
            budget,
            self._only_rounding,
            name in self._by_pointer,
        )
        with check.noting_problems():
            for _ in each_choice_of_product(self._programs[1].fusion):
                if args.at:
                    run_points(check, args.at)
                elif is_same:
                    check.pair(check.sizes(SIZES[0]))
                else:
                    Runs(check).run()
        # Unchanged code needs no checking. It was run only to name its inputs, or for `--at`.
        if is_same and not check.verdict.takes_points:
            check.verdict.problem = None
        return check.verdict


def _is_evaluated(op: Operation, verdict: Verdict) -> bool:
    """Whether a `long double` op was evaluated in a run, or a call such as `ldexp` can be."""
    if has_long_double(op):
        return op in verdict.evaluated
    return bool(library_function(op) and scalar_type(op.operand_types[0]))


def _names_as_in_jax(
    ops_by_function: Mapping[str, Sequence[Operation]], main_names: Sequence[str]
) -> dict[SSAValue, str]:
    """Names arguments and results as a JAX user knows them, since generic form numbers them."""
    found: dict[SSAValue, str] = {}
    for name, (function, *_) in ops_by_function.items():
        if name != TOP_LEVEL and (entry := function.regions[0].first_block) and entry.last_op:
            results = list(entry.last_op.operands)
            found |= {
                v: f"(result {n})" if results[1:] else "(result)" for n, v in enumerate(results)
            }
            found |= {each: f"arg{each.index}" for each in entry.args}
            if name == "@main":  # Tokens for side effects come first.
                found |= dict(zip(entry.args[::-1], main_names[::-1], strict=False))
    return found


def _rewritten(document: Document, passes: Sequence[ModulePass]) -> Document:
    """Runs the passes, and warns of the sites that they left unfused for the file's CPU.

    Code that was compiled for plain x86-64 must not pass for safe on a CPU with an FMA.
    """
    log = RemarkLog() if any(getattr(p, "target", None) == AUTO_TARGET for p in passes) else None
    document = run_passes(passes, document, log)
    reasons = (Reason.NO_NATIVE_FMA, Reason.SLOWER)
    if left := [record for record in (log.records if log else ()) if record["reason"] in reasons]:
        place = Position(*(left[0][key] for key in Position._fields))
        message = f"sites left unfused for the CPU that the file names: {len(left)}"
        document.warnings.append((place, f"{message}; add target=generic to check them too"))
    return document


def _difference_in_heads(old: Operation, new: Operation, args: argparse.Namespace) -> str | None:
    first, second = (op.regions[0].first_block for op in (old, new))
    if (first and first.arg_types) != (second and second.arg_types):
        return "its arguments differ between the two"
    if args.compares and op_name(old) == op_name(new) and settings(old) != settings(new):
        return "its attributes differ between the two"
    return None
