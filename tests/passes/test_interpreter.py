"""`FmaFunctions` in xDSL's interpreter, against exact rational arithmetic."""

import math
import random
import subprocess
import sys
from fractions import Fraction
from math import inf, nan
from typing import NamedTuple

import pytest
from xdsl.dialects.arith import ConstantOp
from xdsl.dialects.builtin import FloatAttr, bf16, f16, f32, f64
from xdsl.interpreter import Interpreter
from xdsl.interpreters import register_implementations
from xdsl.interpreters.math import MathFunctions
from xdsl.interpreters.shaped_array import ShapedArray
from xdsl.interpreters.utils.ptr import TypedPtr
from xdsl.utils.exceptions import InterpretationError

from fma_dialect import FmaFunctions
from fma_passes import FuseFmaPass, FuseRsqrtPass
from support import context, counts, parse

TWO = Fraction(2)


class Format(NamedTuple):
    type: object
    precision: int
    max_exponent: int

    @property
    def tiny(self):
        return 2.0 ** (3 - self.max_exponent - self.precision)

    @property
    def largest(self):
        return math.ldexp(1 - 2.0**-self.precision, self.max_exponent)

    def round(self, exact):
        size = abs(exact)
        exponent = size.numerator.bit_length() - size.denominator.bit_length()
        exponent += size >= TWO**exponent
        ulp = max(TWO ** (exponent - self.precision), Fraction(self.tiny))
        rounded = round(size / ulp) * ulp
        return (inf if rounded > self.largest else float(rounded)) * (-1 if exact < 0 else 1)

    def sample(self, rng):
        anywhere = rng.randint(3 - self.max_exponent - self.precision, self.max_exponent - 1)
        exponent = rng.choice([anywhere, rng.randint(-3, 3)])
        return self.round(Fraction(rng.uniform(0.5, 1)) * TWO**exponent * rng.choice([1, -1]))


FORMATS = [Format(f16, 11, 16), Format(bf16, 8, 128), Format(f32, 24, 128), Format(f64, 53, 1024)]
each_format = pytest.mark.parametrize("format_", FORMATS, ids=lambda each: str(each.type))


def interpreter_for(module):
    interpreter = Interpreter(module)
    register_implementations(interpreter, context())
    interpreter.register_implementations(MathFunctions())
    interpreter.register_implementations(FmaFunctions())
    return interpreter


def function(body, type_):
    text = f"func.func @f(%a: T, %b: T, %c: T) -> T {{\n{body}\nreturn %r : T\n}}"
    return parse(text.replace("T", str(type_)))


def runner(module, type_):
    interpreter = interpreter_for(module)
    # The way that xDSL's interpreter holds a float depends on its version.
    (one,) = interpreter.run_op(ConstantOp(FloatAttr(1.0, type_)), ())
    is_wrapped = isinstance(one, FloatAttr)

    def run(a, b=0.0, c=0.0):
        operands = (FloatAttr(x, type_) for x in (a, b, c))
        (result,) = interpreter.call_op(
            "f", tuple(x if is_wrapped else x.value.data for x in operands)
        )
        assert result.type == type_ if is_wrapped else type(result) is float
        return result.value.data if is_wrapped else result

    return run


def single(op, type_):
    return runner(function(f"%r = {op} : T", type_), type_)


def exact_fma(a, b, c):
    return Fraction(a) * Fraction(b) + Fraction(c)


@each_format
def test_fma_rounds_once(format_):
    fma, rng = single("math.fma %a, %b, %c", format_.type), random.Random(0)
    for _ in range(500):
        a, b, c = (format_.sample(rng) for _ in range(3))
        cancelling = -format_.round(exact_fma(a, b, 0))
        for addend in filter(math.isfinite, (c, cancelling)):
            assert fma(a, b, addend) == format_.round(exact_fma(a, b, addend)), (a, b, addend)


@pytest.mark.parametrize("format_", FORMATS[1:3], ids=["bf16", "f32"])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("ulps", "nudge"), [(1, -1), (3, 1)])
def test_fma_does_not_round_to_a_double_first(format_, sign, ulps, nudge):
    # The product is a tie, and the addend, which a double would lose, decides it.
    a, b = 1.5 * sign, 1 + ulps * 2.0 ** (1 - format_.precision)
    c = sign * nudge * 2.0**-100
    right = format_.round(exact_fma(a, b, c))
    assert format_.round(Fraction(a * b + c)) != right
    assert single("math.fma %a, %b, %c", format_.type)(a, b, c) == right


@each_format
def test_fma_at_the_edges(format_):
    fma = single("math.fma %a, %b, %c", format_.type)
    tiny, largest = format_.tiny, format_.largest
    half_ulp = 2.0 ** (format_.max_exponent - format_.precision - 1)
    for *operands, expected in [
        (inf, 0.0, 1.0, nan),
        (inf, 1.0, -inf, nan),
        (1.0, 1.0, nan, nan),
        (inf, -1.0, 1.0, -inf),
        (largest, largest, -inf, -inf),
        (largest, 2.0, -largest, largest),
        (largest, -2.0, 0.0, -inf),
        (largest, 1.0, half_ulp, inf),
        (largest, 1.0, half_ulp / 2, largest),
        (-1.0, 0.0, -0.0, -0.0),
        (-1.0, 0.0, 0.0, 0.0),
        (-1.0, 1.0, 1.0, 0.0),
        (-tiny, tiny, 0.0, -0.0),
        (tiny, 0.5, 0.0, 0.0),
        (tiny, 0.75, 0.0, tiny),
        (tiny, 0.5, tiny, 2 * tiny),
        (tiny, 0.5 - 2.0 ** (-1 - format_.precision), tiny, tiny),
    ]:
        assert repr(fma(*operands)) == repr(expected), operands


@each_format
def test_rsqrt_rounds_once(format_):
    rsqrt, rng = single("math.rsqrt %a", format_.type), random.Random(0)
    samples = (abs(format_.sample(rng)) for _ in range(300))
    for x in filter(None, (format_.tiny, format_.largest, *samples)):
        below = math.isqrt(int(4**1000 / Fraction(x)))
        assert rsqrt(x) == format_.round(below / TWO**1000), x


@each_format
@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("math.rsqrt", [inf, -inf, 0.0, nan, nan, nan]),
        ("arith.negf", [-0.0, 0.0, -inf, inf, 4.0, nan]),
        ("math.absf", [0.0, 0.0, inf, inf, 4.0, nan]),
        ("fma.fence", [0.0, -0.0, inf, -inf, -4.0, nan]),
    ],
)
def test_special_values(format_, op, expected):
    run = single(f"{op} %a", format_.type)
    assert repr([run(x) for x in (0.0, -0.0, inf, -inf, -4.0, nan)]) == repr(expected)


def test_the_output_of_the_passes_runs():
    body = """%k = arith.constant -1.0 : T
        %s = math.sqrt %a : T
        %q = arith.divf %k, %s : T
        %p = arith.mulf %q, %b : T
        %r = arith.subf %c, %p : T"""
    module = function(body, f32)
    FuseRsqrtPass().run(module)
    FuseFmaPass().run(module)
    assert counts(module)["math.fma"] == counts(module)["math.rsqrt"] == 1
    assert runner(module, f32)(16.0, 2.0, 3.0) == 3.5


def test_a_fused_body_runs_on_arrays():
    module = parse("""#m = affine_map<(i) -> (i)>
    func.func @f(%x: memref<2xf32>, %y: memref<2xf32>) {
      linalg.generic {indexing_maps = [#m, #m], iterator_types = ["parallel"]}
          ins(%x : memref<2xf32>) outs(%y : memref<2xf32>) {
      ^bb0(%a: f32, %c: f32):
        %p = arith.mulf %a, %a : f32
        %r = arith.subf %c, %p : f32
        linalg.yield %r : f32
      }
      return
    }""")
    FuseFmaPass().run(module)
    x, y = (ShapedArray(TypedPtr.new_float32(v), [2]) for v in ([1 + 2**-13, 3], [1 + 2**-12, 1]))
    interpreter_for(module).call_op("f", (x, y))
    assert y.data == [-(2**-26), -8]


@pytest.mark.parametrize("type_", ["vector<2xf32>", "tensor<2xf32>", "f80", "f128"])
def test_other_types_are_refused(type_):
    module = function("%r = math.fma %a, %b, %c : T", type_)
    with pytest.raises(InterpretationError, match=f"not on {type_}"):
        interpreter_for(module).call_op("f", (None, None, None))


def test_the_dialect_loads_without_the_interpreter():
    script = "import sys, fma_dialect; print({'gmpy2', 'xdsl.interpreter'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
