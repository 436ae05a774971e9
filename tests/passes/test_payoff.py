"""The thresholds of `when=faster`, each from both sides."""

import pytest

from fma_passes import FuseFmaPass
from support import counts, parse


def sites(count):
    """These sites are independent of each other, so they form no chain."""
    return "".join(
        f"%c{i} = arith.constant {i + 2}.5 : f64\n"
        f"%p{i} = arith.mulf %x, %c{i} : f64\n"
        f"%s{i} = arith.addf %p{i}, %z : f64\n"
        for i in range(count)
    )


def loop(body):
    return f"affine.for %i = 0 to 8 {{\n{body}affine.yield\n}}\n"


def function(name, body):
    return f"func.func @{name}(%x: f64, %z: f64) {{\n{body}return\n}}\n"


def fused(text):
    module = parse(text)
    FuseFmaPass(when="faster").run(module)
    return counts(module)["math.fma"]


@pytest.mark.parametrize(
    ("count", "is_repeated", "expected"), [(7, True, 0), (8, True, 8), (8, False, 0)]
)
def test_a_function_that_a_loop_calls_needs_eight_sites(count, is_repeated, expected):
    call = "func.call @step(%x, %z) : (f64, f64) -> ()\n"
    caller = function("run", loop(call) if is_repeated else call)
    assert fused(function("step", sites(count)) + caller) == expected


# Calls dilute the gain: to 5.7% with 25 of them, 3.7% with 40, 1.3% with 120 and 0.8% with 200.
@pytest.mark.parametrize(
    ("count", "calls", "expected"), [(63, 25, 63), (63, 40, 0), (64, 120, 64), (64, 200, 0)]
)
def test_a_loop_must_gain_five_percent_or_one_if_it_is_huge(count, calls, expected):
    body = sites(count) + "func.call @other() : () -> ()\n" * calls
    assert fused("func.func private @other()\n" + function("run", loop(body))) == expected
