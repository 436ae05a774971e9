"""The barrier as a primitive of JAX, and writing it into a jaxpr.

The barrier is linear, so that `grad` can pass through it.
"""

from collections.abc import Container, Mapping
from typing import Any, TypeAlias

import jax.numpy as jnp
from jax import lax
from jax.core import ShapedArray
from jax.extend import linear_util
from jax.extend.core import JaxprEqn, Primitive, Var, new_jaxpr_eqn, no_effects
from jax.interpreters import ad, batching, mlir

from fma_tools.jax.equations import numbered, rewritten

Barriers: TypeAlias = Mapping[int, Container[int]]
"""For the number of each equation that needs a barrier, the positions of the operands."""

_ADDS = ("add", "sub", "add_any")
_SUMS = ("reduce_sum", "reduce_window_sum", "cumsum", "scatter-add", "scatter-sub")
_DERIVATIVE_RULES = ("jvp_jaxpr_fun", "fwd_jaxpr_thunk")


def _rounded(value: Any) -> Any:
    return lax.select(lax.eq(value, value), value, jnp.full_like(value, jnp.nan))


BARRIER = Primitive("fma_barrier")
BARRIER.def_impl(lambda value: value)  # Op by op, nothing fuses.
BARRIER.def_abstract_eval(lambda aval: aval)
mlir.register_lowering(BARRIER, mlir.lower_fun(_rounded, multiple_results=False))
ad.deflinear2(BARRIER, lambda cotangent, _: [BARRIER.bind(cotangent)])
batching.defvectorized(BARRIER)


def sums_in(jaxpr: Any) -> dict[int, JaxprEqn]:
    """The equations that add floats, by their numbers."""
    return {
        number: equation
        for number, equation in numbered(jaxpr)
        if equation.primitive.name in (*_ADDS, *_SUMS) and any(map(_is_float, equation.invars))
    }


def everywhere(jaxpr: Any) -> Barriers:
    """The barriers that leave no sum fused."""
    return dict.fromkeys(sums_in(jaxpr), (0, 1))


def with_barriers(jaxpr: Any, barriers: Barriers) -> Any:
    def rewrite(number: int, old: JaxprEqn, new: JaxprEqn) -> list[JaxprEqn]:
        if new is not old:
            rules = {k: _unfused_rule(v) for k, v in new.params.items() if k in _DERIVATIVE_RULES}
            new = new.replace(params=new.params | rules)
        return _behind_barriers(new, barriers[number]) if number in barriers else [new]

    return rewritten(jaxpr, rewrite)


def _unfused(trace_rule: Any, *args: Any) -> Any:
    """A custom derivative runs the Python code again, which has no barriers.

    That code is seen without what is around it, so every sum in it gets them.
    """
    jaxpr, *rest = trace_rule(*args)
    return with_barriers(jaxpr, everywhere(jaxpr)), *rest


_unfused_rule = linear_util.transformation2(_unfused)


def _behind_barriers(equation: JaxprEqn, positions: Container[int]) -> list[JaxprEqn]:
    operands: list[Any] = list(equation.invars)
    source, context, before = equation.source_info, equation.ctx, []
    for position, operand in enumerate(operands):
        # Any other equation becomes several ops, whose operands are not its own.
        is_held = position in positions or equation.primitive.name not in _ADDS
        if is_held and _is_float(operand):
            held = operands[position] = Var(operand.aval)
            before += [new_jaxpr_eqn([operand], [held], BARRIER, {}, no_effects, source, context)]
    return [*before, equation.replace(invars=operands)]


def _is_float(operand: Any) -> bool:
    """Whether it is a variable that holds an array of floats."""
    is_array = isinstance(operand, Var) and isinstance(operand.aval, ShapedArray)
    return is_array and bool(jnp.issubdtype(operand.aval.dtype, jnp.floating))
