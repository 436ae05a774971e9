"""`protect` finds a site however it is spelled, and breaks nothing that worked."""

import os
import subprocess
import sys

import numpy as np
import pytest

from support import imported, runs_haswell

jax = imported("jax")
jnp, lax = jax.numpy, jax.lax
from fma_tools.jax import protect  # noqa: E402

X = jnp.array([0.1, 0.3, 0.7, 1.1])
SIDES = jnp.linspace(0.1, 9, 64)
GROUPS = jnp.arange(64) // 2


def leg(a, b):
    return jnp.sqrt(a * a - b * b)


def assert_mended(function, *arguments):
    runs_haswell()
    plain = function(*arguments)
    assert not np.allclose(jax.jit(function)(*arguments), plain)
    np.testing.assert_allclose(jax.jit(protect(function))(*arguments), plain, rtol=1e-5)


@pytest.mark.parametrize(
    "difference",
    [
        lambda a, b: jnp.einsum("i,i->i", a, a) - jnp.einsum("i,i->i", b, b),
        lambda a, b: a[:, None] @ a[None] - b[:, None] @ b[None],
        lambda a, b: (a * a).at[:].add(-(b * b)),
        lambda a, b: (a * a).at[:].subtract(b * b),
        lambda a, b: a.at[:].multiply(a) - b.at[:].multiply(b),
    ],
)
def test_a_difference_under_a_root(difference):
    assert_mended(lambda a, b: jnp.sqrt(difference(a, b)), SIDES, SIDES)


def test_a_sum_in_place_that_is_cut_to_an_integer():
    arguments = (jnp.full(8, each) for each in (0.9, 10.0, -8.0))
    assert_mended(lambda a, b, c: jnp.floor(c.at[:].add(a * b)), *arguments)


@pytest.mark.parametrize(
    "maximum",
    [
        lambda z: jax.ops.segment_max(z, GROUPS, 32)[GROUPS],
        lambda z: lax.top_k(z, 3)[0][0],
        lambda z: jnp.sort(z)[-1],
        lambda z: z[jnp.argmax(z)],
    ],
)
def test_scaled_logits_less_their_maximum(maximum):
    assert_mended(lambda x, scale: jnp.exp((z := x * scale) - maximum(z)), SIDES * 1e11, 0.7)


def test_a_custom_vjp_that_reads_a_constant():
    mass = X / 10
    momentum = jax.custom_vjp(lambda energy: leg(energy, mass))
    momentum.defvjp(lambda e: (momentum(e), e), lambda e, g: (g * e / momentum(e),))

    def total(energy):
        return momentum(energy).sum()

    plain, protected = (jax.jit(jax.grad(f))(X) for f in (total, protect(total)))
    np.testing.assert_allclose(protected, plain, rtol=1e-5)


def test_a_rule_still_gets_its_symbolic_zeros():
    """With a real zero for the base's tangent, the rule would compute 0 * inf."""
    power = jax.custom_jvp(lambda base, a: base ** leg(a, base))

    def rule(primals, tangents):
        (base, a), (d_base, d_a) = primals, tangents
        out, n = power(base, a), leg(a, base)
        total = d_a * jax.scipy.special.xlogy(out, base) * a / n
        if not isinstance(d_base, jax.custom_derivatives.SymbolicZero):
            total += d_base * out * (n / base - jnp.log(base) * base / n)
        return out, total

    power.defjvp(rule, symbolic_zeros=True)

    def f(a):
        return power(jnp.array([0.0, 0.1, 0.2, 0.3]), a)

    plain, protected = (jax.jit(jax.jacfwd(g))(X) for g in (f, protect(f)))
    assert jnp.isfinite(plain).all()
    np.testing.assert_allclose(protected, plain, rtol=1e-5)


ON_TWO_DEVICES = """\
import jax, jax.numpy as jnp
from fma_tools.jax import protect
leg = protect(lambda a, b: jnp.sqrt(a * a - b * b))
x, rows = jnp.linspace(0.1, 9, 64).reshape(2, 32), jax.sharding.PartitionSpec("i")
mesh = jax.sharding.Mesh(jax.devices("cpu"), ("i",))
sharded = jax.jit(jax.shard_map(leg, mesh=mesh, in_specs=rows, out_specs=rows))
print(abs(jax.pmap(leg)(x, x)).sum(), abs(sharded(x, x)).sum())
"""


@pytest.mark.slow
def test_it_mends_inside_pmap_and_shard_map():
    env = os.environ | {"XLA_FLAGS": "--xla_force_host_platform_device_count=2"}
    argv = [sys.executable, "-c", ON_TWO_DEVICES]
    done = subprocess.run(argv, env=env, capture_output=True, text=True)
    assert done.stdout == "0.0 0.0\n", done.stderr


def test_it_mends_a_function_that_uses_an_outer_axis_name():
    mapped = jax.vmap(protect(lambda a, b: lax.psum(leg(a, b), "i")), axis_name="i")
    assert not jax.jit(mapped)(SIDES, SIDES).any()


def test_results_that_are_no_arrays_stay_as_they_are():
    name, count, root = protect(lambda a: ("leg", 2, leg(a, a)))(X)
    assert (name, count, type(count)) == ("leg", 2, int) and not root.any()


def test_a_function_that_branches_on_a_value_runs_as_it_is():
    def f(a):
        return leg(a, 0.5) if a > 0.5 else a

    with pytest.warns(UserWarning, match="runs op by op"):
        assert jax.grad(protect(f))(2.0) == jax.grad(f)(2.0)
    with pytest.raises(jax.errors.TracerBoolConversionError, match="boolean conversion"):
        jax.jit(protect(f))(2.0)
