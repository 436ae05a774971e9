"""The barrier as a primitive of JAX. It is linear, so that `grad` can pass through it."""

from typing import Any

import jax.numpy as jnp
from jax import lax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir


def _rounded(value: Any) -> Any:
    return lax.select(lax.eq(value, value), value, jnp.full_like(value, jnp.nan))


BARRIER = Primitive("fma_barrier")
BARRIER.def_impl(lambda value: value)  # Op by op, nothing fuses.
BARRIER.def_abstract_eval(lambda aval: aval)
mlir.register_lowering(BARRIER, mlir.lower_fun(_rounded, multiple_results=False))
ad.deflinear2(BARRIER, lambda cotangent, _: [BARRIER.bind(cotangent)])
batching.defvectorized(BARRIER)
