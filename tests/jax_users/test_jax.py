"""`protect` and `check`, under the real XLA."""

import inspect
import json
import re
import sys

import numpy as np
import pytest

from support import command, imported, runs_haswell

jax = imported("jax")
jnp = jax.numpy
from fma_tools.jax import check, protect  # noqa: E402


def leg(x, y):
    return jnp.sqrt(x * x - y * y)


def scaled_softmax(x, scale):
    return jax.nn.softmax(x * scale)


def tempered_softmax(x, temperature):
    return jax.nn.softmax(x / temperature)


def deviation(x):
    return jnp.sqrt(jnp.mean(x * x, axis=-1) - jnp.square(jnp.mean(x, axis=-1)))


def rank(share, count, first):
    return jnp.floor(share * count - first).astype(jnp.int32)


def unguarded(x, y):
    return jnp.sqrt(x * y + 1)


SIDES = jnp.linspace(0.1, 9, 64)
LOGITS = jnp.array([3e10, 1e10, 7.7e10, 5.1e10] * 4) * jnp.arange(1, 9)[:, None]
BROKEN = {
    leg: (SIDES, SIDES),
    scaled_softmax: (LOGITS, 3.3),
    tempered_softmax: (LOGITS, 3.3),
    deviation: (SIDES[:, None] * jnp.ones(4),),
    rank: tuple(jnp.full(8, each) for each in (0.9, 10.0, 8.0)),
}
each_broken = pytest.mark.parametrize("function", BROKEN, ids=lambda each: each.__name__)


@pytest.fixture(autouse=True)
def xla_fuses():
    runs_haswell()


def is_same(first, second):
    return jax.tree.all(
        jax.tree.map(lambda a, b: np.allclose(a, b, rtol=1e-5, atol=0), first, second)
    )


def skip_unless_fused(function):
    if "softmax" in function.__name__ and jnp.isfinite(jax.jit(function)(*BROKEN[function])).all():
        pytest.skip("this XLA does not fuse into a softmax, as that of JAX 0.10 does")


@each_broken
def test_jit_is_wrong_and_protect_mends_it(function):
    skip_unless_fused(function)
    arguments = BROKEN[function]
    op_by_op = function(*arguments)
    assert not is_same(jax.jit(function)(*arguments), op_by_op)
    assert is_same(jax.jit(protect(function))(*arguments), op_by_op)


@pytest.mark.sampled(3)
@each_broken
def test_check_blames_the_python_line(function):
    skip_unless_fused(function)
    report = check(function, *BROKEN[function])
    line = inspect.getsourcelines(function)[1] + 1
    assert not report.ok and f"{__file__}:{line}:" in str(report)
    assert check(protect(function), *BROKEN[function]).ok


@pytest.mark.slow
def test_a_variance_of_a_models_size():
    """Whether the NaN is confirmed depends on the order in which this XLA adds."""
    report = check(deviation, jnp.ones((2, 512)))
    assert not report.ok and "new NaN: (result)" in str(report)


@jax.custom_jvp
def with_jvp(x, y):
    return leg(x, y)


with_jvp.defjvp(lambda xs, ts: (leg(*xs), (1 + leg(*xs)) * ts[0]))


@jax.custom_vjp
def with_vjp(x, y):
    return leg(x, y)


with_vjp.defvjp(lambda x, y: (leg(x, y), leg(x, y)), lambda saved, g: ((1 + saved) * g, 0 * g))


def gradient(function):
    return jax.value_and_grad(lambda x, y: function(x, y).sum())


def scanned(function):
    return lambda x, y: jax.lax.scan(lambda c, xy: (c, function(*xy)), 0, (x, y))[1]


@pytest.mark.sampled(4)
@pytest.mark.parametrize(
    "build",
    [
        lambda p: jax.vmap(p(leg)),
        lambda p: p(jax.vmap(leg)),
        lambda p: scanned(p(leg)),
        lambda p: p(scanned(leg)),
        lambda p: p(lambda x, y: jnp.sqrt(jax.jit(jnp.square)(x) - jax.jit(lambda: y * y)())),
        lambda p: p(lambda x, y: jax.lax.cond(x[0] > 0, leg, jnp.add, x, y)),
        lambda p: p(
            lambda x, y: jax.lax.while_loop(
                lambda s: s[0] < 1, lambda s: (s[0] + 1, leg(s[1], y)), (0, x)
            )
        ),
        lambda p: p(jax.checkpoint(leg)),
        lambda p: lambda x, y: p(lambda d, *, how: {how: leg(*d["xy"])})({"xy": (x, y)}, how="leg"),
        lambda p: lambda x, y: gradient(p(leg))(x, y)[0],
        lambda p: gradient(p(with_jvp)),
        lambda p: gradient(p(with_vjp)),
        lambda p: p(gradient(with_jvp)),
    ],
)
def test_it_composes(build):
    plain = build(lambda function: function)
    with jax.disable_jit():
        op_by_op = plain(SIDES, SIDES)
    assert not is_same(jax.jit(plain)(SIDES, SIDES), op_by_op)
    assert is_same(jax.jit(build(protect))(SIDES, SIDES), op_by_op)


def test_gradients_are_unchanged():
    assert is_same(gradient(protect(leg))(SIDES + 1, SIDES), gradient(leg)(SIDES + 1, SIDES))


def test_a_safe_function_compiles_as_it_did():
    def safe(x, y):
        return jnp.where(x > 0, 0.5 * x + y, scanned(jnp.multiply)(x, y))

    plain, protected = (jax.jit(f).lower(SIDES, SIDES).as_text() for f in (safe, protect(safe)))
    assert plain == protected


def test_guard_and_keep(tmp_path):
    assert np.isnan(jax.jit(protect(leg, guard="off"))(SIDES, SIDES)).any()
    x = SIDES[1 - SIDES * (1 / SIDES) >= 0]
    assert np.isnan(jax.jit(protect(unguarded))(x, -1 / x)).any()
    (keep := tmp_path / "k").write_text(f"{__file__}:{inspect.getsourcelines(unguarded)[1] + 1}")
    assert is_same(jax.jit(protect(unguarded, keep=keep))(x, -1 / x), unguarded(x, -1 / x))


def test_what_it_cannot_do_is_an_error():
    with pytest.raises(ValueError, match="option 'guard'"):
        protect(leg, guard="all")
    with pytest.raises(ValueError, match="no-such"):
        protect(leg, keep="no-such.keep")
    with pytest.raises(ValueError, match="budget must be a positive integer"):
        check(leg, SIDES, SIDES, budget=0)


def everything(x, y):
    top = jnp.pad(x[::-1, 1::2].T, 1)[1:4] * y[0, 0] + jnp.arange(4)
    total, rows = jax.lax.scan(lambda c, row: (c * row + 1, c), y[0], x)
    picked = jax.lax.switch(jnp.argmax(x[0]), [jnp.sign, jnp.square, jax.nn.sigmoid], total)
    product = jnp.einsum("ab,cb->ca", rows, jnp.concatenate([x, y]))
    return top.sum(), jax.lax.clamp(0.2, picked, 3.0)[1], product[3, 1], (x * y - 1 != 0).sum()


@pytest.mark.slow
def test_the_checker_computes_what_jax_does(tmp_path):
    x, y = np.random.default_rng(0).integers(-8, 9, (2, 2, 4)).astype(np.float32) / 4
    (path := tmp_path / "model.mlir").write_text(jax.jit(everything).lower(x, y).as_text())
    at = (f"arg{n}[{i},{j}]={v}" for n, a in enumerate((x, y)) for (i, j), v in np.ndenumerate(a))
    done = command("fma-check", path, "--function=main", "--json", "--at", ",".join(at))
    (kernel,) = json.loads(done.stdout)["kernels"]
    assert not kernel["unevaluated"]
    assert is_same([float(each["before"]) for each in kernel["values"]], list(everything(x, y)))


@pytest.mark.slow
def test_the_commands_read_what_as_text_prints(tmp_path):
    text = jax.jit(leg).lower(SIDES, SIDES).as_text(debug_info=True)
    (path := tmp_path / "model.mlir").write_text(text)
    done = command("fma-check", path)
    assert done.returncode == 1 and f"from {__file__}:" in done.stdout
    assert command("fma-opt", path, "-p", "protect-fma", "-o", path).returncode == 0
    assert path.read_text().count("stablehlo.select") == 2
    assert command("fma-check", path).returncode == 0
    path.write_text(text.replace("stablehlo.sqrt %", "stablehlo.sqrt %x"))
    assert re.match(rf"{path}:\d+:\d+: error: ", command("fma-check", path).stderr)


HUNTED = """\
import jax
from fma_tools.jax import protect
def f(x, y):
    z = x * x + y
    return jax.numpy.sqrt(x * y + 1) + z
raise SystemExit(bool(jax.numpy.isnan(jax.jit(protect(f))(3.0, -1 / 3))))
"""


@pytest.mark.slow
def test_a_hunt(tmp_path):
    (tmp_path / "model.py").write_text(HUNTED)
    done = command("fma-bisect", "--", sys.executable, "model.py", cwd=tmp_path)
    assert re.findall(r"^model.py:(\d+)", done.stdout, re.M) == ["5"], done.stderr
