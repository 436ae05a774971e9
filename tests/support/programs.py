"""Random float programs, and their values over exact rationals."""

import random
from fractions import Fraction

from xdsl.dialects.builtin import FloatAttr

from fma_dialect.ir import op_name

LANES = 4
VECTOR = f"vector<{LANES}xf64>"
KINDS = ("mul",) * 5 + ("add", "sub") * 4 + ("neg", "neg", "abs", "move", "const", "swizzle")


def random_program(seed, size=18, kinds=KINDS, flags=("",), mirror=False):
    """A function that returns each unused value and a few others.

    With `mirror`, the same program with the operands of each add swapped.
    """
    rng = random.Random(seed)
    values, unused, lines = ["%a", "%b", "%c", "%d"], [], []

    def pick():
        value = rng.choice(unused if unused and rng.random() < 0.55 else values)
        if value in unused and rng.random() < 0.75:
            unused.remove(value)
        used.add(value)
        return value

    used = set()
    for index in range(size):
        kind, flag = rng.choice(kinds), rng.choice(flags)
        tail = f" fastmath<{flag}> : {VECTOR}" if flag else f" : {VECTOR}"
        if kind in ("mul", "add", "sub"):
            x, y = (rng.choice(values[:6]), pick()) if kind == "mul" else (pick(), pick())
            if mirror and kind == "add":
                x, y = y, x
            op = f"arith.{kind}f {x}, {y}{tail}"
        elif kind == "const":
            op = f"arith.constant dense<{rng.choice([1.0, -1.0, 0.5, -3.0])}> : {VECTOR}"
        elif kind == "move":
            op = f"arith.bitcast {pick()} : {VECTOR} to {VECTOR}"
        elif kind == "swizzle":
            x, mask = pick(), [rng.randrange(2 * LANES) for _ in range(LANES)]
            op = f"vector.shuffle {x}, {x} {mask} : {VECTOR}, {VECTOR}"
        else:
            op = f"{'arith.negf' if kind == 'neg' else 'math.absf'} {pick()} : {VECTOR}"
        lines.append(f"  %v{index} = {op}")
        values.append(f"%v{index}")
        unused.append(f"%v{index}")
    results = [value for value in values[4:] if value not in used or rng.random() < 0.05]
    types = ", ".join([VECTOR] * len(results))
    arguments = ", ".join(f"{name}: {VECTOR}" for name in values[:4])
    body = "\n".join(lines)
    ending = f"  return {', '.join(results)} : {types}"
    return f"func.func @f({arguments}) -> ({types}) {{\n{body}\n{ending}\n}}\n"


_LANEWISE = {
    "arith.addf": lambda a, b: a + b,
    "arith.subf": lambda a, b: a - b,
    "arith.mulf": lambda a, b: a * b,
    "arith.negf": lambda a: -a,
    "arith.bitcast": lambda a: a,
    "math.absf": abs,
    "dsl.mul": lambda a, b: a * b,
    "dsl.sub": lambda a, b: a - b,
    "dsl.fma": lambda a, b, c: a * b + c,
    "math.fma": lambda a, b, c: a * b + c,
}


def exact_results(module, seed=0):
    """Also fails on a use before its definition, which xDSL's verifier lets through."""
    rng = random.Random(seed)
    block = module.body.block.first_op.body.block
    values = {
        argument: [Fraction(rng.randint(-99, 99), rng.randint(1, 9)) for _ in range(LANES)]
        for argument in block.args
    }
    for op in block.ops:
        operands = [values[operand] for operand in op.operands]
        if op.name == "func.return":
            return operands
        if not op.results:
            continue
        if op.name == "arith.constant":
            number = op.value
            lanes = [number.value.data] if isinstance(number, FloatAttr) else number.get_values()
            result = [Fraction(lane) for lane in lanes]
        elif op.name == "vector.shuffle":
            result = [(operands[0] + operands[1])[lane] for lane in op.mask.get_values()]
        else:
            result = list(map(_LANEWISE[op_name(op)], *operands))
        values[op.results[0]] = result
    raise AssertionError("no return")
