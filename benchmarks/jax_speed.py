"""Time a transformer block's training step under JAX, plain and protected, and time the tools."""

import argparse
import random
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import jax
import jax.numpy as jnp

from fma_tools.jax import check, protect
from toolchain import host_cpu

HEADS = 8


def normalised(x: Any) -> Any:
    mean = x.mean(-1, keepdims=True)
    return (x - mean) * jax.lax.rsqrt(((x - mean) ** 2).mean(-1, keepdims=True) + 1e-5)


def block(weights: Any, x: Any) -> Any:
    h = normalised(x)
    q, k, v = ((h @ weights[name]).reshape(*x.shape[:2], HEADS, -1) for name in "qkv")
    scores = jax.nn.softmax(jnp.einsum("bihd,bjhd->bhij", q, k) * q.shape[-1] ** -0.5)
    x = x + jnp.einsum("bhij,bjhd->bihd", scores, v).reshape(x.shape) @ weights["o"]
    return x + jax.nn.gelu(normalised(x) @ weights["up"]) @ weights["down"]


def step(weights: Any, m: Any, v: Any, x: Any) -> Any:
    """One step of Adam."""
    grads = jax.grad(lambda w: jnp.mean(block(w, x) ** 2))(weights)
    m = jax.tree.map(lambda old, g: 0.9 * old + 0.1 * g, m, grads)
    v = jax.tree.map(lambda old, g: 0.999 * old + 0.001 * g * g, v, grads)
    return jax.tree.map(lambda w, a, b: w - 1e-3 * a / (jnp.sqrt(b) + 1e-8), weights, m, v), m, v


def inputs(width: int, tokens: int) -> tuple[Any, ...]:
    shapes = dict.fromkeys("qkvo", (width, width))
    shapes |= {"up": (width, 4 * width), "down": (4 * width, width)}
    key = jax.random.key(0)
    weights = {name: jax.random.normal(key, shape) / width**0.5 for name, shape in shapes.items()}
    zeros = jax.tree.map(jnp.zeros_like, weights)
    return weights, zeros, zeros, jax.random.normal(key, (4, tokens, width))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    jax.block_until_ready(work())
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=384)
    parser.add_argument("--tokens", type=int, default=128)
    parser.add_argument("--rounds", type=int, default=101)
    args = parser.parse_args()
    given = inputs(args.width, args.tokens)
    print(f"On {host_cpu()}, with JAX {jax.__version__}")
    print(f"protect: {seconds(lambda: jax.make_jaxpr(protect(step))(*given)):.1f} s")
    reports = []
    print(f"check: {seconds(lambda: reports.append(check(step, *given))):.1f} s")
    print(
        "harm found:",
        ", ".join(n for n, f in reports[0].json["kernels"][0]["findings"].items() if f["harm"]),
    )
    builds = [jax.jit(each).lower(*given).compile() for each in (step, protect(step))]
    ratios = []
    for _ in range(args.rounds):
        times = {n: seconds(partial(builds[n], *given)) for n in random.sample((0, 1), 2)}
        ratios.append(times[0] / times[1])
    print(f"protected speed over plain, by the median of paired runs: {median(ratios):.3f}")


if __name__ == "__main__":
    main()
