"""How many operands each float op takes, of those whose operands and result have one type."""

from fma_dialect.vocabulary.kinds import Kind

OPERAND_COUNTS = {
    **dict.fromkeys((Kind.NEG, Kind.ABS, Kind.SQRT, Kind.RSQRT, Kind.LOG, Kind.FENCE), 1),
    **dict.fromkeys((Kind.ADD, Kind.SUB, Kind.MUL, Kind.DIV, Kind.POW, Kind.MAX, Kind.MIN), 2),
    **dict.fromkeys((Kind.FMA, Kind.FMULADD), 3),
}
