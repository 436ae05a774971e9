"""What a pass decided at each site, and why."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from xdsl.ir import Operation

from fma_dialect.ir import op_name
from fma_dialect.vocabulary import Flags


class Reason(StrEnum):
    """Why a site was rewritten or left. The values appear in JSON and never change."""

    FUSED = "fused"
    UNFUSED = "unfused"
    RSQRT = "rsqrt"
    REGROUPED = "regrouped"
    DISTRIBUTED = "distributed"
    LOWERED = "lowered"

    PRECISE = "precise"
    FENCE = "fence"
    ROUNDING_MODE = "rounding-mode"
    FLAGS = "flags"
    TYPE = "type"
    GUARD = "guard"
    OTHER_USE = "other-use"
    SHARED = "shared"
    BOTH_OPERANDS = "both-operands"
    RIVAL = "rival"
    LOOP = "loop"
    CONTRACTION = "contraction"
    NAMED_OP = "named-op"
    NO_NATIVE_FMA = "no-native-fma"
    MODIFIER_COST = "modifier-cost"
    SLOWER = "slower"
    LIMIT = "limit"
    BARRIER = "barrier"
    SEPARATE_OPS = "separate-ops"
    DIALECT = "dialect"
    UNSUPPORTED = "unsupported"
    REDUCTION = "reduction"

    UNKNOWN_TARGET = "unknown-target"
    NOT_HELD = "not-held"
    PACKED = "packed"
    NO_GAIN = "no-gain"
    COPY = "copy"
    PROTECTED = "protected"
    HEADER = "header"


OPT_OUTS = (Reason.PRECISE, Reason.FENCE, Reason.ROUNDING_MODE)

_REWRITES = {
    Reason.FUSED: "fused into {new}",
    Reason.UNFUSED: "split into a multiply and an add",
    Reason.RSQRT: "rewritten with {}",
    Reason.REGROUPED: "regrouped a sum of {} terms",
    Reason.DISTRIBUTED: "distributed (x +/- 1)*y into {new}",
    Reason.LOWERED: "lowered {}",
    Reason.PROTECTED: "put a barrier before it, for {}",
}
_REFUSALS = {
    Reason.PRECISE: "{} opts it out; remove the attribute, or the keep list's entry, to allow it",
    Reason.FENCE: "an {} stands between the two; remove the fence to allow it",
    Reason.ROUNDING_MODE: "an op has a rounding mode or another property that would be lost; "
    "remove it to allow it",
    Reason.FLAGS: "an op lacks fastmath<{0}>; add it, or pass assume={0}",
    Reason.TYPE: "{0} is not among the chosen types; add {0} to types=",
    Reason.GUARD: "guard {}",
    Reason.OTHER_USE: "another use keeps {}",
    Reason.SHARED: "the product has several users; uses=all allows that",
    Reason.BOTH_OPERANDS: "both operands come from one product, so the multiply would stay; "
    "write the sum as one multiply",
    Reason.PACKED: "the products are lanes of one multiply, and fusing them takes more ops",
    Reason.RIVAL: "an add takes one product, and a rival product was chosen; "
    "put an fma.fence on the rival to prefer this one",
    Reason.LOOP: "the multiply is outside the add's loop and would be repeated in it; "
    "move it into the loop to allow it",
    Reason.CONTRACTION: "MLIR would no longer recognise this linalg.generic as a contraction",
    Reason.REDUCTION: "a vectoriser knows this reduction by its add, and would not as an FMA; "
    "vectorise first, or take reassoc off the add",
    Reason.NAMED_OP: "the body of {} follows from its name; {advice}",
    Reason.NO_NATIVE_FMA: "target {}, so it would be emulated",
    Reason.MODIFIER_COST: "on target {} the abs or swizzle of both factors costs what fusing saves",
    Reason.SLOWER: "the loop is faster without it on target {}",
    Reason.NO_GAIN: "{}",
    Reason.COPY: "{}",
    Reason.HEADER: "it is in a header, and must round alike in every file that includes it",
    Reason.LIMIT: "past limit={}; raise the limit to allow it",
    Reason.BARRIER: "{} stands between the multiply and the add, and no fusion crosses it; "
    "remove it to allow it",
    Reason.SEPARATE_OPS: "the multiply and the add are in neighbouring {} ops; {advice}",
    Reason.DIALECT: "the arithmetic is in the {} dialect, which is not rewritten; {advice}",
    Reason.UNSUPPORTED: "{}",
}
LOWER_FIRST = "run this pass where it is in arith or llvm"
_ADVICE_BY_DIALECT = {
    "stablehlo": f"{LOWER_FIRST}. StableHLO has no FMA op, so here only protect-fma works"
}
_OPTIONS_THAT_ALLOW = {
    Reason.PACKED: "uses=any",
    Reason.CONTRACTION: "contractions=true",
    Reason.NO_NATIVE_FMA: "target=generic",
    Reason.MODIFIER_COST: "target=generic",
    Reason.SLOWER: "target=generic",
    Reason.NO_GAIN: "when=always",
    Reason.HEADER: "when=always",
}

NOTES = {
    Reason.NOT_HELD: "{}",
    Reason.UNKNOWN_TARGET: "no timing is known for CPU {}; target= can name a similar CPU",
}
"""The messages of the remarks that are about a function, and decide no site."""


@dataclass(frozen=True, slots=True)
class Remark:
    """One decision of a pass. Its ops may have been erased since, by this pass or a later one."""

    reason: Reason
    op: Operation
    """The add, divide or FMA that was rewritten or left, or the function that a note is about."""
    partner: Operation | None = None
    """The multiply or square root that feeds `op`. An `fmuladd` is its own partner."""
    cause: Operation | None = None
    """The op to blame for a refusal, such as the other use or the rival."""
    detail: str = ""
    replacement: Operation | None = None
    """The op that now gives `op`'s result."""
    option: str = ""
    """The setting that would allow the rewrite, where the reason alone does not tell."""
    advice: str = ""
    """The advice for the user, where it depends on the kind of op as well as on the reason."""

    @property
    def applied(self) -> bool:
        return self.reason in _REWRITES

    @property
    def message(self) -> str:
        return self.worded()

    def worded(
        self,
        spell_option: Callable[[str], str] = str,
        name_of: Callable[[Operation], str] = op_name,
    ) -> str:
        """Return the message, with options and ops spelled as the tool's user knows them."""
        if self.applied:
            new = name_of(self.replacement) if self.replacement else "an FMA"
            return _REWRITES[self.reason].format(self.detail, new=new)
        if self.reason in NOTES:
            return NOTES[self.reason].format(self.detail)
        advice = self.advice or _ADVICE_BY_DIALECT.get(self.detail, LOWER_FIRST)
        text = "not rewritten: " + _REFUSALS[self.reason].format(self.detail, advice=advice)
        option = self.option or _OPTIONS_THAT_ALLOW.get(self.reason)
        return f"{text}; {spell_option(option)} allows it" if option else text


@dataclass(frozen=True, slots=True)
class Refusal(Remark):
    """A decision to leave a site as it is."""

    withdraws: Flags = frozenset()
    """The flags that `op` loses, so that no later compiler does what this pass refused.

    LLVM fuses any pair that still carries `contract`, and folds an idiom away under `reassoc`.
    """


@dataclass(frozen=True)
class Outcome:
    """What one run of a pass did."""

    changed: bool
    remarks: tuple[Remark, ...]
