"""`protect`: a function with barriers at its dangerous sites."""

import os
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeAlias, TypeVar

import jax
from jax.core import eval_jaxpr

from fma_passes import ProtectFmaPass
from fma_tools.jax.barrier import with_barriers
from fma_tools.jax.sites import needed_barriers
from fma_tools.jax.tracing import traced
from fma_tools.keep.format import read_keep_lists
from fma_tools.keep.lists import KeepList
from fma_tools.text.source import InputError

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_NEEDS_VALUES = (
    jax.errors.ConcretizationTypeError,
    jax.errors.NonConcreteBooleanIndexError,
    jax.errors.TracerArrayConversionError,
    jax.errors.TracerIntegerConversionError,
)
_NOT_TRACED = (
    "this function reads the values of its arrays, so it runs op by op; if it calls jit, scan or "
    "cond, protect the functions that it gives to those"
)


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
        if jax.config.jax_disable_jit:  # type: ignore[attr-defined]
            return function(*args, **kwargs)
        try:
            closed, result = traced(lambda: function(*args, **kwargs))
        except _NEEDS_VALUES:
            pass
        else:
            barriers = needed_barriers(closed.jaxpr, closed.consts, pass_, keep)
            return result(eval_jaxpr(with_barriers(closed.jaxpr, barriers), closed.consts))
        # Under `jit`, this raises the function's own error.
        unprotected = function(*args, **kwargs)
        warnings.warn(_NOT_TRACED, stacklevel=2)
        return unprotected

    return protected
