"""Making negations, absolute values and relayouts of operands, each at most once."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from xdsl.dialects.builtin import DenseArrayBase, i64
from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint, Rewriter

from fma_dialect import PRECISE
from fma_dialect.permission import flag_set, flags_of
from fma_dialect.vocabulary import Flags, Kind, defined_by, meaning_of, must_start_its_block
from fma_passes.analysis.constants import absorbs_sign, uniform_value, with_sign
from fma_passes.analysis.products import Relayout
from fma_passes.analysis.signs import Signs
from fma_passes.analysis.survey import Survey
from fma_passes.rewriting.edits import Replacements, discardable_attributes, float_op

_SIGN_OPS = {Kind.NEG: "neg", Kind.ABS: "abs"}
# A sign op with one of these may give another value than the same op without.
_VALUE_CHANGING = flag_set("nnan", "ninf", "nsz")


class Consumer(NamedTuple):
    """The new op that needs an operand. It will stand at `user` and carry `flags`."""

    user: Operation
    flags: Flags
    rewriter: PatternRewriter


class Modifiers:
    """Gives an operand with a sign or layout changed, and reuses an op that already does that."""

    def __init__(self, survey: Survey, replacements: Replacements) -> None:
        self.signs = Signs()
        self._survey, self._original = survey, replacements.original
        self._made: dict[tuple[Hashable, SSAValue], Operation] = {}
        """The ops to reuse, by the change that they make and their original operand."""
        self._order: dict[Operation, int] = {}
        """The position from which each op that was made or moved here is available."""
        for kind in _SIGN_OPS:
            for op in survey.of_kind(kind):
                if PRECISE not in op.attributes and not meaning_of(op).floats.is_relaxed(op):
                    self._made.setdefault((kind, op.operands[0]), op)

    def has_negation(self, value: SSAValue) -> bool:
        return self._find(Kind.NEG, value) is not None

    def signed(self, value: SSAValue, negate: bool, consumer: Consumer) -> SSAValue:
        root, negated = self.signs.strip(value)
        if negated == negate:
            return root
        if absorbs_sign(root):
            return self._constant(root, Kind.NEG, consumer)
        return self._sign_op(Kind.NEG, root, consumer)

    def absolute(self, value: SSAValue, consumer: Consumer) -> SSAValue:
        root, _ = self.signs.strip(value)
        if defined_by(root, Kind.ABS) or (uniform_value(root) or 0) > 0:
            return root
        if absorbs_sign(root):
            return self._constant(root, Kind.ABS, consumer)
        return self._sign_op(Kind.ABS, root, consumer)

    def with_layout(self, value: SSAValue, relayout: Relayout, consumer: Consumer) -> SSAValue:
        mask, result_type = relayout.mask, relayout.result_type
        in_order = mask is None or mask == tuple(range(len(mask)))
        if value.type == result_type and (in_order or uniform_value(value) is not None):
            return value

        def make() -> Operation:
            operands, properties = [value, *relayout.indices], dict(relayout.properties)
            if mask is not None:
                lane_type = getattr(properties.get("mask"), "elt_type", i64)
                operands, properties["mask"] = (
                    [value] * 2,
                    DenseArrayBase.from_list(lane_type, mask),
                )
            return relayout.op_type.create(
                operands=operands, result_types=[result_type], properties=properties
            )

        if relayout.indices:  # They may be defined later than `value`, so the op cannot be shared.
            return self._insert_before_user(make(), "lane", consumer)
        is_splat = not relayout.properties and not relayout.is_free
        name = "swizzle" if mask else "splat" if is_splat else "lanes"
        return self._shared(relayout, value, make, name, consumer)

    def lane(self, vector: SSAValue, position: int, consumer: Consumer) -> SSAValue:
        *helpers, extract = meaning_of(consumer.user).floats.lane(vector, position)
        consumer.rewriter.insert(helpers, InsertPoint.before(consumer.user))
        return self._insert_before_user(extract, "lane", consumer)

    def _insert_before_user(self, op: Operation, name: str, consumer: Consumer) -> SSAValue:
        op.location, op.results[0].name_hint = consumer.user.location, name
        return consumer.rewriter.insert(op, InsertPoint.before(consumer.user)).results[0]

    def _sign_op(self, sign: Kind, value: SSAValue, consumer: Consumer) -> SSAValue:
        def make() -> Operation:
            return float_op(sign, [value], consumer.flags, (consumer.user,), with_attributes=False)

        kind: Hashable = sign
        known = self._find(kind, value)
        if known is not None and not flags_of(known) & _VALUE_CHANGING <= consumer.flags:
            kind = kind, consumer.flags & _VALUE_CHANGING
        return self._shared(kind, value, make, _SIGN_OPS[sign], consumer)

    def _constant(self, value: SSAValue, change: Kind, consumer: Consumer) -> SSAValue:
        """A copy of a constant or its splat, with another sign, placed beside the original."""
        if known := self._find(("constant", change), value):
            return known.results[0]
        original = value.owner
        assert isinstance(original, Operation)
        operands = [self._constant(source, change, consumer) for source in original.operands]
        properties = dict(original.properties)
        if not operands:
            properties["value"] = with_sign(
                original.get_attr_or_prop("value"), absolute=change is Kind.ABS
            )
        copy = original.create(
            operands=operands,
            result_types=[value.type],
            properties=properties,
            location=original.location,
        )
        copy.attributes.update(discardable_attributes([original]))
        copy.results[0].name_hint = _SIGN_OPS[change]
        consumer.rewriter.insert(copy, InsertPoint.after(original))
        self._made[("constant", change), value] = copy
        return copy.results[0]

    def _find(self, kind: Hashable, value: SSAValue) -> Operation | None:
        op = self._made.get((kind, self._original(value)))
        return None if op is None or op.parent is None else op

    def _shared(
        self,
        kind: Hashable,
        value: SSAValue,
        make: Callable[[], Operation],
        name: str,
        consumer: Consumer,
    ) -> SSAValue:
        op = self._find(kind, value)
        if op is not None and self._dominates(op, consumer.user):
            return op.results[0]
        earliest = _just_after(value)
        if op is not None and earliest is not None:
            if earliest.insert_before is not op:
                op.detach()
                Rewriter.insert_op(op, earliest)
                consumer.rewriter.notify_op_modified(op)
            self._order[op] = -1
            return op.results[0]
        op = self._made[kind, self._original(value)] = make()
        op.location = consumer.user.location
        op.results[0].name_hint = name
        if earliest is not None and self.is_invariant(value, consumer.user):
            consumer.rewriter.insert(op, earliest)
            self._order[op] = -1
        else:
            consumer.rewriter.insert(op, InsertPoint.before(consumer.user))
            self._order[op] = self._survey.order[consumer.user]
        return op.results[0]

    def is_invariant(self, value: SSAValue, user: Operation) -> bool:
        loop = self._survey.loop_around(user)
        return loop is not None and self._survey.loop_of(value) is not loop

    def _dominates(self, op: Operation, user: Operation) -> bool:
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
        if (first := owner.first_op) and must_start_its_block(first):
            return InsertPoint.after(first)
        return InsertPoint.at_start(owner)
    return None if owner.successors else InsertPoint.after(owner)
