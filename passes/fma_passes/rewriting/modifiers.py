"""Making negations, absolute values and relayouts of operands, each at most once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from xdsl.dialects.arith import NegfOp
from xdsl.dialects.builtin import DenseArrayBase, i64
from xdsl.dialects.math import AbsFOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint, Rewriter

from fma_dialect import PRECISE
from fma_dialect.ir import ABS, NEG, defined_by, operands_of, simple_op
from fma_dialect.permission import Flags, flag_set, flags_of
from fma_passes.planning.constants import absorbs_sign, uniform_value, with_sign
from fma_passes.planning.products import Relayout
from fma_passes.planning.signs import Signs
from fma_passes.planning.survey import Survey
from fma_passes.rewriting.edits import discardable_attributes, float_op

# A sign op with one of these may give another value than the same op without.
_VALUE_CHANGING = flag_set("nnan", "ninf", "nsz")


@dataclass(frozen=True)
class Need:
    """Where an operand is wanted: just before `user`, by an op that will carry `flags`."""

    user: Operation
    flags: Flags
    rewriter: PatternRewriter


class Modifiers:
    def __init__(self, survey: Survey) -> None:
        self.signs = Signs()
        self._survey = survey
        self._made: dict[tuple[Hashable, SSAValue], Operation] = {}
        self._order: dict[Operation, int] = {}
        """For an op made or moved here, the position from which it is available."""
        for name in (NEG, ABS):
            for op in survey.named(name):
                if PRECISE not in op.attributes:
                    self._made.setdefault((name, op.operands[0]), op)

    def has_negation(self, value: SSAValue) -> bool:
        return self._find(NEG, value) is not None

    def signed(self, value: SSAValue, negate: bool, need: Need) -> SSAValue:
        root, negated = self.signs.strip(value)
        if negated == negate:
            return root
        if absorbs_sign(root):
            return self._constant(root, NEG, need)
        return self._sign_op(NegfOp, root, need)

    def absolute(self, value: SSAValue, need: Need) -> SSAValue:
        root, _ = self.signs.strip(value)
        if defined_by(root, ABS) or (uniform_value(root) or 0) > 0:
            return root
        if absorbs_sign(root):
            return self._constant(root, ABS, need)
        return self._sign_op(AbsFOp, root, need)

    def relaid(self, value: SSAValue, relayout: Relayout, need: Need) -> SSAValue:
        op_type, result_type, mask = relayout
        in_order = mask is None or mask == tuple(range(len(mask)))
        if value.type == result_type and (in_order or uniform_value(value) is not None):
            return value

        def make() -> Operation:
            if mask is None:
                return simple_op(op_type, [value], result_type, {})
            lanes = DenseArrayBase.from_list(i64, mask)
            return simple_op(op_type, [value, value], result_type, {"mask": lanes})

        return self._shared(relayout, value, make, "splat" if mask is None else "swizzle", need)

    def _sign_op(self, op_type: type[Operation], value: SSAValue, need: Need) -> SSAValue:
        def make() -> Operation:
            return float_op(op_type, [value], need.flags, ())

        kind: Hashable = op_type.name
        known = self._find(kind, value)
        if known is not None and not flags_of(known) & _VALUE_CHANGING <= need.flags:
            kind = kind, need.flags & _VALUE_CHANGING
        return self._shared(kind, value, make, "neg" if op_type is NegfOp else "abs", need)

    def _constant(self, value: SSAValue, change: str, need: Need) -> SSAValue:
        """A copy of a constant or its splat, with another sign, placed beside the original."""
        if known := self._find(("constant", change), value):
            return known.results[0]
        original = value.owner
        assert isinstance(original, Operation)
        operands = [self._constant(source, change, need) for source in operands_of(original)]
        properties = dict(original.properties)
        if not operands:
            properties["value"] = with_sign(
                original.get_attr_or_prop("value"), absolute=change == ABS
            )
        copy = simple_op(type(original), operands, value.type, properties, original.location)
        copy.attributes.update(discardable_attributes([original]))
        copy.results[0].name_hint = "neg" if change == NEG else "abs"
        need.rewriter.insert(copy, InsertPoint.after(original))
        self._made[("constant", change), value] = copy
        return copy.results[0]

    def _find(self, kind: Hashable, value: SSAValue) -> Operation | None:
        op = self._made.get((kind, value))
        if op is None or op.parent is None:
            return None
        # Another pattern may have given a sign op another operand.
        return None if kind in (NEG, ABS) and op.operands[0] is not value else op

    def _shared(
        self, kind: Hashable, value: SSAValue, make: Callable[[], Operation], name: str, need: Need
    ) -> SSAValue:
        op = self._find(kind, value)
        if op is not None and self._reaches(op, need.user):
            return op.results[0]
        earliest = _just_after(value)
        if op is not None and earliest is not None:
            if earliest.insert_before is not op:
                op.detach()
                Rewriter.insert_op(op, earliest)
                need.rewriter.notify_op_modified(op)
            self._order[op] = -1
            return op.results[0]
        op = self._made[kind, value] = make()
        op.location = need.user.location
        op.results[0].name_hint = name
        if earliest is not None and self.is_invariant(value, need.user):
            need.rewriter.insert(op, earliest)
            self._order[op] = -1
        else:
            need.rewriter.insert(op, InsertPoint.before(need.user))
            self._order[op] = self._survey.order[need.user]
        return op.results[0]

    def is_invariant(self, value: SSAValue, user: Operation) -> bool:
        loop = self._survey.places[user.parent].loop
        return loop is not None and self._survey.loop_of(value) is not loop

    def _reaches(self, op: Operation, user: Operation) -> bool:
        """Whether `op` surely dominates `user`."""
        position = self._order.get(op)
        if position is None:
            position = self._survey.order[op]
        block = user.parent
        while block is not None and block is not op.parent:
            block = block.parent_block()
        return block is not None and position <= self._survey.order[user]


def _just_after(value: SSAValue) -> InsertPoint | None:
    """The point that dominates all uses of `value`. A terminator's result has none."""
    owner = value.owner
    if isinstance(owner, Block):
        return InsertPoint.at_start(owner)
    return None if owner.successors else InsertPoint.after(owner)
