"""For random functions under random transformations, `protect(f)` works wherever `f` does."""

import random
from contextlib import suppress

import numpy as np
import pytest

from support import imported, seeds

jax = imported("jax")
jnp, lax = jax.numpy, jax.lax
from fma_tools.jax import protect  # noqa: E402

X = jnp.array([0.3, 0.7, 1.1, 0.5])
WEIGHTS = jnp.array([0.1, 0.2, 0.3, 0.4])
GROUPS = jnp.array([0, 0, 1, 1])

# Each has a site, and is well conditioned, so that fusion changes only its last bits.
STEPS = (
    lambda a, b: jnp.sqrt((a * a + 2) * (b * b + 2) - WEIGHTS * WEIGHTS),
    lambda a, b: jax.nn.softmax(a * b),
    lambda a, b: jnp.log((jnp.cosh(a) * 3).at[:].add(-jnp.sin(b) * WEIGHTS)),
    lambda a, b: jnp.sqrt(9 - jnp.einsum("i,i->i", jnp.tanh(a), jnp.tanh(b))),
    lambda a, b: jnp.exp(a * b - jax.ops.segment_max(a * b, GROUPS, 2)[GROUPS]),
    lambda a, b: jax.nn.relu(a) * 0.5 + b,
)


def random_function(rng):
    first, second = rng.choices(STEPS, k=2)
    return lambda x: jnp.tanh(second(first(x, x[::-1]), x))


def with_custom_jvp(f):
    custom = jax.custom_jvp(lambda x, unused: f(x))

    def rule(primals, tangents):
        assert isinstance(tangents[1], jax.custom_derivatives.SymbolicZero)
        out = f(primals[0])
        return out, tangents[0] * (out * out + WEIGHTS)

    custom.defjvp(rule, symbolic_zeros=True)
    return lambda x: custom(x, 2.0)


def with_custom_vjp(f):
    custom = jax.custom_vjp(f)
    custom.defvjp(lambda x: (f(x), x), lambda x, g: (g * (x * x + WEIGHTS),))
    return custom


def sharded(f):
    mesh = jax.sharding.Mesh(jax.devices()[:1], ("rows",))
    rows = jax.sharding.PartitionSpec("rows")
    return lambda x: jax.shard_map(f, mesh=mesh, in_specs=rows, out_specs=rows)(x)


# Each takes a function from four floats to four floats, and gives another.
TRANSFORMATIONS = {
    "jit": jax.jit,
    "grad": lambda f: jax.grad(lambda x: (f(x) * WEIGHTS).sum()),
    "jvp": lambda f: lambda x: sum(jax.jvp(f, (x,), (x * WEIGHTS,))),
    "vmap": lambda f: lambda x: jax.vmap(f)(jnp.stack([x, x / 2])).sum(0),
    "scan": lambda f: lambda x: lax.scan(lambda c, _: (f(c), None), x, length=2)[0],
    "cond": lambda f: lambda x: lax.cond(x[0] > -9, f, jnp.sin, x),
    "remat": jax.checkpoint,
    "custom_jvp": with_custom_jvp,
    "custom_vjp": with_custom_vjp,
    "pmap": lambda f: lambda x: jax.pmap(f)(x[None])[0],
    "shard_map": sharded,
}
NAMES = list(TRANSFORMATIONS)


def transformed(function, names):
    for name in names:
        function = TRANSFORMATIONS[name](function)
    return function


def random_pair(seed, rng):
    """A function, and the same with `protect` somewhere among its transformations."""
    # Eleven seeds in a row meet every transformation.
    names = [NAMES[seed % len(NAMES)], *rng.choices(NAMES, k=rng.randint(1, 2))]
    rng.shuffle(names)
    function, depth = random_function(rng), rng.randint(0, len(names))
    inner = transformed(function, names[:depth])
    return transformed(inner, names[depth:]), transformed(protect(inner), names[depth:])


def result_and_protected(seed, run):
    """Draw until JAX accepts the transformations, and return the plain function's result."""
    rng = random.Random(seed)
    for _ in range(20):
        plain, protected = random_pair(seed, rng)
        with suppress(TypeError, ValueError, NotImplementedError):
            return run(plain), protected
    raise AssertionError("JAX refuses every function drawn")


@pytest.mark.seeded
@pytest.mark.parametrize("seed", seeds(11, 44))
def test_protect_works_wherever_the_function_does(seed):
    expected, protected = result_and_protected(seed, lambda f: jax.jit(f)(X))
    result = jax.jit(protected)(X)
    assert jax.typeof(result) == jax.typeof(expected)
    np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.seeded
@pytest.mark.parametrize("seed", seeds(2, 10))
def test_outside_jit_it_agrees_with_the_function(seed):
    """JAX still compiles each function of `jax.numpy` as a whole, so a last bit may differ."""
    rng = random.Random(seed)
    inner, outer = rng.choices(["grad", "jvp", "vmap", "custom_jvp", "remat"], k=2)
    function = transformed(random_function(rng), [inner])
    plain, protected = (transformed(f, [outer]) for f in (function, protect(function)))
    np.testing.assert_allclose(protected(X), plain(X), rtol=1e-4, atol=1e-6)


@pytest.mark.seeded
@pytest.mark.parametrize("seed", seeds(4, 11))
def test_op_by_op_it_equals_the_function(seed):
    with jax.disable_jit():
        expected, protected = result_and_protected(seed, lambda f: f(X))
        np.testing.assert_array_equal(protected(X), expected)
