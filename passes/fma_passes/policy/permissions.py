"""Whether the user permits a rewrite: opt-outs, types and flags."""

from collections import defaultdict

from xdsl.ir import Operation

from fma_dialect.ir import element_type
from fma_dialect.permission import (
    CONTRACT,
    FUSING,
    NONE,
    flags_of,
    has_rounding_mode,
    is_strict,
    opt_out_mark,
)
from fma_dialect.vocabulary import ROUNDING, Flags, Kind, kind_of, meaning_of
from fma_passes.analysis.survey import Survey
from fma_passes.remarks import Reason, Refusal


def ops_with_flags(survey: Survey) -> dict[Operation, list[Operation]]:
    """Map each function to its ops that round and have flags, if it has any."""
    found = defaultdict(list)
    for kind in ROUNDING:
        for op in filter(flags_of, survey.of_kind(kind)):
            found[survey.function_of(op)].append(op)
    return dict(found)


def _explicit_functions(survey: Survey) -> set[Operation]:
    """The functions whose producer has said what it permits, so that `auto` adds nothing."""
    found = set(ops_with_flags(survey))
    found.update(filter(is_strict, {scope.function for scope in survey.scopes.values()}))
    # One op of each class is enough to ask the vocabulary.
    samples = dict(zip(map(type, survey.order), survey.order, strict=True))
    strict = {cls for cls, op in samples.items() if meaning_of(op).table.flags_are_deliberate}
    if strict:
        found.update(survey.function_of(op) for op in survey.order if type(op) in strict)
    return found


def functions_that_flags_decide(survey: Survey) -> set[Operation]:
    """The functions with an op for which `auto` depends on the flags of the other ops."""
    floats = ((op, meaning_of(op).floats) for kind in ROUNDING for op in survey.of_kind(kind))
    ops = (op for op, each in floats if each.obeys_flags and not each.flags_are_deliberate)
    return set(map(survey.function_of, ops))


def is_open_to_auto(survey: Survey) -> bool:
    """Whether `auto` would give `contract` to an op of the function that has been surveyed."""
    return survey.root in functions_that_flags_decide(survey) - _explicit_functions(survey)


class Permissions:
    """Says whether a rewrite is permitted, under one pass's `assume` and `types`, on one module."""

    def __init__(self, survey: Survey, assumed: Flags | None, types: frozenset[str]) -> None:
        """`assumed` is None for `auto`."""
        self.survey = survey
        self._assumed = assumed
        self._types = types
        # The flags are read now, because rewriting changes them.
        self._explicit = _explicit_functions(survey) if assumed is None else set()
        self._directives: dict[Operation, str] = {}
        for module, op in {op.parent_op(): op for op in survey.of_kind(Kind.DIRECTIVE)}.items():
            self._directives |= meaning_of(op).floats.opted_out_functions(module or op)

    def refusal(self, needed: Flags, op: Operation, partner: Operation | None) -> Refusal | None:
        """Why `op` may not be rewritten with `partner`, or None if it may."""
        rounding = (op, partner) if partner else (op,)
        for each in rounding:
            if mark := opt_out_mark(each):
                return Refusal(Reason.PRECISE, op, partner, detail=mark, withdraws=FUSING)
            if has_rounding_mode(each):
                return Refusal(Reason.ROUNDING_MODE, op, partner, each, withdraws=FUSING)
        if self._directives and (directive := self._directives.get(self.survey.function_of(op))):
            # The back end obeys the directive too, so no op needs to lose anything.
            return Refusal(Reason.PRECISE, op, partner, detail=directive)
        if not (meaning := meaning_of(op)).floats.obeys_flags:
            return Refusal(Reason.DIALECT, op, partner, detail=meaning.table.dialect)
        (result,) = op.results
        type_name = element_type(result.type).name
        if type_name not in self._types:
            return Refusal(Reason.TYPE, op, partner, detail=type_name, withdraws=CONTRACT)
        lacking = [each for each in rounding if not needed <= flags_of(each)]
        if not lacking or (needed == CONTRACT and kind_of(op) is Kind.FMULADD):
            return None
        if lacking := [each for each in lacking if not self._is_assumed(each, needed)]:
            # Naming `assume` replaces `auto`, so the advice lists what `auto` gave too.
            missing = NONE.union(*(needed - flags_of(each) for each in lacking))
            return Refusal(Reason.FLAGS, op, partner, lacking[0], ",".join(sorted(missing)))
        return None

    def _is_assumed(self, op: Operation, needed: Flags) -> bool:
        missing = needed - flags_of(op)
        if self._assumed is not None:
            return missing <= self._assumed
        is_silent = self.survey.function_of(op) not in self._explicit
        return is_silent and missing == CONTRACT and not meaning_of(op).floats.flags_are_deliberate
