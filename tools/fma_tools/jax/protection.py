"""`protect`: a function with barriers at its dangerous sites."""

import os
from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial, wraps
from typing import Any, ParamSpec, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
from jax.core import eval_jaxpr
from jax.extend.core import Jaxpr, JaxprEqn, Var, new_jaxpr_eqn, no_effects

from fma_passes import ProtectFmaPass
from fma_tools.jax.barrier import BARRIER
from fma_tools.jax.equations import rewritten
from fma_tools.jax.sites import needed_barriers
from fma_tools.jax.tracing import traced
from fma_tools.keep.format import read_keep_lists
from fma_tools.keep.lists import KeepList
from fma_tools.text.source import InputError

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_ADDS = ("add", "sub", "add_any")


def protect(
    function: Callable[_Parameters, _Result], *, guard: str = "known", keep: Paths = ()
) -> Callable[_Parameters, _Result]:
    """As `function`, but under `jit` its dangerous sites round as they do op by op.

    `guard` is as for `protect-fma`. `keep` names keep lists, whose sites are protected too.
    """
    try:
        lists = read_keep_lists(as_paths(keep))
    except InputError as error:
        raise ValueError(str(error)) from None
    return wraps(function)(_protected(function, ProtectFmaPass(guard=guard), lists))


def as_paths(keep: Paths) -> list[str]:
    return [os.fspath(each) for each in ([keep] if isinstance(keep, str | os.PathLike) else keep)]


def _protected(function: Callable[..., Any], pass_: ProtectFmaPass, keep: KeepList) -> Any:
    def protected(*args: Any, **kwargs: Any) -> Any:
        closed, shapes = traced(function, args, kwargs)
        barriers = needed_barriers(closed.jaxpr, closed.consts, pass_, keep)
        jaxpr = rewritten(closed.jaxpr, partial(_with_barriers, barriers))
        return jax.tree.unflatten(jax.tree.structure(shapes), eval_jaxpr(jaxpr, closed.consts))

    return protected


def _wholly_protected(function: Callable[..., Any]) -> Any:
    return _protected(function, ProtectFmaPass(guard="off"), KeepList(everything=True))


def _with_barriers(
    barriers: Mapping[int, Container[int]], number: int, old: JaxprEqn, equation: JaxprEqn
) -> list[JaxprEqn]:
    if equation is not old and old.primitive.name in ("custom_jvp_call", "custom_vjp_call"):
        equation = _with_protected_derivative(old, equation)
    if number not in barriers:
        return [equation]
    operands: list[Any] = list(equation.invars)
    before = []
    for position, operand in enumerate(operands):
        # Any other equation becomes several ops, whose operands are not its own.
        is_held = position in barriers[number] or equation.primitive.name not in _ADDS
        if is_held and jnp.issubdtype(operand.aval.dtype, jnp.floating) and type(operand) is Var:
            operands[position] = Var(operand.aval)
            source, context = equation.source_info, equation.ctx
            before += [
                new_jaxpr_eqn(
                    [operand], [operands[position]], BARRIER, {}, no_effects, source, context
                )
            ]
    return [*before, equation.replace(invars=operands)]


def _with_protected_derivative(old: JaxprEqn, new: JaxprEqn) -> JaxprEqn:
    """A custom derivative runs the Python code again, which has no barriers.

    That code is seen without what is around it, so there every site gets one.
    """
    plain = _as_function(old)
    custom: Any
    if old.primitive.name == "custom_jvp_call":
        custom = jax.custom_jvp(_as_function(new))
        custom.defjvp(_wholly_protected(partial(jax.jvp, plain)))
    else:
        custom = jax.custom_vjp(_as_function(new))
        custom.defvjp(_wholly_protected(partial(jax.vjp, plain)), lambda pull, out: pull(out))
    (call,) = jax.make_jaxpr(custom)(*(each.aval for each in old.invars)).eqns
    result: JaxprEqn = old.replace(params=call.params)
    return result


def _as_function(equation: JaxprEqn) -> Callable[..., Any]:
    inputs: list[Any] = [Var(each.aval) for each in equation.invars]
    outputs = [Var(each.aval) for each in equation.outvars]
    body = equation.params["call_jaxpr"].jaxpr
    alone = equation.replace(invars=inputs, outvars=outputs)
    jaxpr = Jaxpr(
        [], inputs, outputs, [alone], equation.effects, body.debug_info.with_unknown_names()
    )
    return lambda *arguments: eval_jaxpr(jaxpr, [], *arguments)
