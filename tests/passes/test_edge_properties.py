"""The checker judges the default, on random functions with roots, logarithms and `acos`."""

import random

import pytest

from support import seeds
from support.checking import run

FUNCTIONS_PER_SEED = 25
PARTIAL = ("sqrt", "rsqrt", "log", "log1p", "acos", "asin", "acosh")
TOTAL = ("absf", "exp", "sin", "tanh")


def random_function(rng, name, may_add):
    """Without `may_add`, a sum has a minus or adds squares, so that nothing is assumed of it."""
    lines = []

    def emit(text):
        lines.append(f"  %v{len(lines)} = {text} : f32")
        return f"%v{len(lines) - 1}"

    def product(depth):
        return emit(f"arith.mulf {value(depth - 1)}, {value(depth - 1)}")

    def square(depth):
        root = value(depth - 1)
        return emit(f"arith.mulf {root}, {root}")

    def total(depth):
        if rng.random() < 0.25:
            return emit(f"arith.addf {square(depth)}, {square(depth)}")
        left, right = rng.sample([product(depth), value(depth - 1)], 2)
        return emit(f"arith.{rng.choice(['addf', 'subf']) if may_add else 'subf'} {left}, {right}")

    def value(depth):
        if depth <= 0 or rng.random() < 0.25:
            if rng.random() < 0.2:
                return emit(f"arith.constant {rng.choice([0.0, 0.3, 1.0, 2.5])}")
            return rng.choice(["%a", "%b", "%c"])
        kind = rng.choice(["sum", "sum", "sum", "binary", "function", "partial"])
        if kind == "sum":
            return total(depth)
        if kind == "binary":
            op = rng.choice(["mulf", "divf", "maximumf", "minimumf"])
            return emit(f"arith.{op} {value(depth - 1)}, {value(depth - 1)}")
        return emit(
            f"math.{rng.choice(TOTAL if kind == 'function' else PARTIAL)} {value(depth - 1)}"
        )

    inner = emit(f"math.{rng.choice(PARTIAL)} {value(3) if rng.random() < 0.6 else total(2)}")
    result = emit(f"arith.addf {product(1)}, {inner}")
    body = "\n".join(lines)
    heading = f"func.func @{name}(%a: f32, %b: f32, %c: f32) -> f32"
    return f"{heading} {{\n{body}\n  return {result} : f32\n}}"


def functions_with_a_new_nan(tmp_path, seed, pipeline, may_add):
    rng = random.Random(seed)
    path = tmp_path / "random.mlir"
    names = (f"f{number}" for number in range(FUNCTIONS_PER_SEED))
    path.write_text("\n".join(random_function(rng, name, may_add) for name in names))
    # The guard assumes that a sum with no minus adds terms of one sign. Positive inputs do.
    inputs = ["--range=0,1000"] if may_add else []
    _, report = run(path, "-p", pipeline, "--seed", seed, *inputs)
    assert len(report["kernels"]) > FUNCTIONS_PER_SEED / 2
    return [kernel["function"] for kernel in report["kernels"] if "new-nan" in kernel["findings"]]


@pytest.mark.parametrize("may_add", [True, False])
@pytest.mark.parametrize("seed", seeds(2, 30))
def test_the_default_makes_no_nan(tmp_path, seed, may_add):
    assert functions_with_a_new_nan(tmp_path, seed, "fuse-fma", may_add) == []


@pytest.mark.parametrize("may_add", [True, False])
def test_the_same_functions_gain_a_nan_without_the_guards(tmp_path, may_add):
    assert functions_with_a_new_nan(tmp_path, 0, "fuse-fma{guard=off}", may_add)
