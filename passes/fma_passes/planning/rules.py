"""Whether the user permits a rewrite: opt-outs, types and flags."""

from xdsl.ir import Operation

from fma_dialect.ir import ADD, DIV, FMA_OP, MUL, RSQRT, SQRT, SUB, element_type
from fma_dialect.permission import CONTRACT, NONE, Flags, flags_of, has_rounding_mode, is_precise
from fma_passes.planning.survey import Survey
from fma_passes.remarks import Reason, Remark

_ROUNDING = (ADD, SUB, MUL, DIV, SQRT, RSQRT, FMA_OP)


class Rules:
    def __init__(self, survey: Survey, assumed: Flags | None, types: frozenset[str]) -> None:
        self.survey = survey
        self._assumed = assumed
        self._types = types
        # Read now: rewriting changes which flags a function has.
        self._flagged_functions = self._functions(flagged=True) if assumed is None else set()

    def _functions(self, *, flagged: bool) -> set[Operation]:
        """Those in which some op that rounds has flags, or has none."""
        ops = (op for name in _ROUNDING for op in self.survey.named(name))
        blocks = {op.parent for op in ops if bool(flags_of(op)) == flagged}
        return {self.survey.places[block].function for block in blocks}

    def functions_with_strict_ops(self) -> set[Operation]:
        """Those where `auto` would start to fuse if the other ops lost their flags."""
        return self._functions(flagged=True) & self._functions(flagged=False)

    def refusal(self, needed: Flags, op: Operation, partner: Operation | None) -> Remark | None:
        """Why `op` may not be rewritten with `partner`, as they stand now, or None if it may."""
        rounding = (op, partner) if partner else (op,)
        for each in rounding:
            if each.parent is None or each.parent not in self.survey.places:
                return Remark(Reason.UNSUPPORTED, op, partner, detail="it moved after planning")
            if is_precise(each):
                return Remark(Reason.PRECISE, op, partner)
            if has_rounding_mode(each):
                return Remark(Reason.ROUNDING_MODE, op, partner, each)
        (result,) = op.results
        type_name = element_type(result.type).name
        if type_name not in self._types:
            return Remark(Reason.TYPE, op, partner, detail=type_name)
        to_carry = needed - self._assumed_at(op)
        lacking = [each for each in rounding if not to_carry <= flags_of(each)]
        if lacking:
            # Naming `assume` replaces `auto`, so the advice lists what `auto` gave too.
            missing = NONE.union(*(needed - flags_of(each) for each in lacking))
            return Remark(Reason.FLAGS, op, partner, lacking[0], ",".join(sorted(missing)))
        return None

    def _assumed_at(self, op: Operation) -> Flags:
        if self._assumed is not None:
            return self._assumed
        function = self.survey.places[op.parent].function
        return NONE if function in self._flagged_functions else CONTRACT
