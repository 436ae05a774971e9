"""`check` holds its findings to what the real XLA does."""

import inspect
import re

import pytest

from support import imported, runs_haswell

jax = imported("jax")
jnp, lax = jax.numpy, jax.lax
from fma_tools.jax import check, protect  # noqa: E402

X = jnp.array([0.1, 0.3, 0.7, 1.1])


@pytest.fixture(autouse=True)
def xla_fuses():
    runs_haswell()


def findings(report):
    (kernel,) = report.json["kernels"]
    return kernel["findings"]


def blamed_text(finding):
    """The line of this file that the finding blames."""
    assert finding["blame"]["file"] == __file__
    return inspect.getsource(inspect.getmodule(leg)).splitlines()[finding["blame"]["line"] - 1]


def leg(a, b):
    return jnp.sqrt(a * a - b * b)


def added_in_place(a, b):
    harmless = a * b + 1
    difference = (a * a).at[:].add(-(b * b))
    return jnp.sqrt(difference) + harmless


def after_a_warm_up(a, b):
    def step(i, total):
        return total + jnp.where(i >= 50, leg(a, b), 0)

    return lax.fori_loop(0, 100, step, jnp.zeros_like(a))


def a_long_loop(a, b):
    return lax.fori_loop(0, 1000, lambda _, total: jnp.sin(total) * 0.5 + b * b, a)


def by_einsum(a, b):
    return jnp.sqrt(jnp.einsum("i,i->i", a, a) - jnp.einsum("i,i->i", b, b))


@pytest.mark.parametrize(
    ("function", "guilty"),
    [(added_in_place, ".at[:].add"), (after_a_warm_up, "a * a - b * b"), (by_einsum, "einsum")],
)
def test_a_nan_at_the_given_arguments_is_harm_with_its_line(function, guilty):
    report = check(function, X, X)
    finding = findings(report)["new-nan"]
    assert not report.ok and finding["harm"] and finding["under_jit"]
    assert guilty in blamed_text(finding) and finding["example"]["inputs"]["a[0]"] == "0.1"


def test_a_changed_integer_is_harm():
    def rank(share, count, first):
        return (share * count).at[:].add(-first).astype(int)

    finding = findings(check(rank, *(jnp.full(4, each) for each in (0.9, 10.0, 8.0))))["jump"]
    assert (finding["example"]["before"], finding["example"]["after"]) == ("1", "0")
    assert finding["harm"] and "share * count" in blamed_text(finding)


@pytest.mark.parametrize("function", [leg, by_einsum])
def test_a_finding_of_the_search_happens_at_the_inputs_that_it_shows(function):
    finding = findings(check(function, X + 1, X))["new-nan"]
    inputs = finding["example"]["inputs"]
    a, b = (jnp.full(4, float(next(v for k, v in inputs.items() if k[0] == n))) for n in "ab")
    assert finding["harm"] and jnp.isnan(jax.jit(function)(a, b)).any()


@pytest.mark.parametrize(
    ("function", "gap"),
    [(jax.jit(lambda a, b: a.at[:].add(b * b)), "stablehlo.scatter"), (a_long_loop, "cut")],
)
def test_what_was_not_checked_is_not_ok(function, gap):
    report = check(function, X + 1, X)
    assert not report.ok and gap in str(report) and "not everything was checked" in str(report)


def test_a_nan_that_xla_does_not_give_is_another_back_ends_danger():
    every = jnp.arange(2**16).astype(jnp.uint16).view(jnp.bfloat16)
    assert (jnp.isnan(jax.jit(leg)(every, every)) == jnp.isnan(leg(every, every))).all()
    report = check(leg, every[:4], every[:4])
    assert "HARM" not in str(report) and "Another back end's danger" in str(report)
    assert findings(report)["new-nan"]["under_jit"] is False


def test_shapes_will_do_for_arguments():
    shape = jax.ShapeDtypeStruct((2, 3), jnp.float32)
    assert findings(check(leg, shape, shape))["new-nan"]["under_jit"]
    assert check(protect(leg), shape, shape).ok


@pytest.mark.slow
def test_a_site_inside_a_function_of_jax_has_the_line_of_the_call(tmp_path):
    def f(t, times, values):
        return jnp.sqrt(jnp.interp(t, times, values))

    report = check(f, X[:3], X, X)
    assert not report.ok and not re.search(r"<f>|,\d+=", str(report))
    finding = findings(report)["new-nan"]
    assert "jnp.interp" in blamed_text(finding)
    (keep := tmp_path / "k").write_text(f"{__file__}:{finding['blame']['line']}")
    assert "fma_barrier" in str(jax.make_jaxpr(protect(f, guard="off", keep=keep))(X, X, X))


@pytest.mark.slow
def test_a_model_beyond_the_budget_gets_advice_that_check_accepts():
    def normed(x):
        mean = x.mean(-1, keepdims=True)
        variance = jnp.maximum(0, (x * x).mean(-1, keepdims=True) - mean * mean)
        return (x - mean) * lax.rsqrt(variance + 1e-6)

    def loss(p, tokens):
        x = p["e"][tokens]
        h = normed(x)
        scores = jnp.where(jnp.tri(8, dtype=bool), (h @ p["q"]) @ (h @ p["k"]).T / 4, -1e30)
        x += jax.nn.softmax(scores) @ (h @ p["v"])
        x += jax.nn.gelu(normed(x) @ p["w"]) @ p["w"].T
        return -jnp.take_along_axis(jax.nn.log_softmax(x @ p["e"].T), tokens[:, None], 1).mean()

    weights = dict(zip("eqkvw", jax.random.normal(jax.random.key(0), (5, 16, 16)) / 5, strict=True))
    report = check(loss, weights, jnp.arange(8), budget=1)
    assert not report.ok and "give check a larger budget" in str(report)
    assert "--budget" not in str(report)
