"""From a Python function to its jaxpr, and from that to StableHLO."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np
from jax.core import Tracer, eval_jaxpr
from jax.extend.core import Jaxpr


def traced(function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Its closed jaxpr and its result's shapes. Arrays become the jaxpr's constants.

    So the function sees each argument as it was given, also a string or a static number.
    """
    return jax.make_jaxpr(lambda: function(*args, **kwargs), return_shape=True)()


def stablehlo_of(jaxpr: Jaxpr, constants: Sequence[Any]) -> str:
    """With known scalars as literals, since the guards tell a constant from a variable."""
    unknown = {
        index: variable.aval
        for index, (variable, value) in enumerate(zip(jaxpr.constvars, constants, strict=True))
        if isinstance(value, Tracer) or np.ndim(value)
    }

    def main(*arguments: Any) -> Any:
        given = dict(zip(unknown, arguments, strict=True))
        return eval_jaxpr(jaxpr, [given.get(index, each) for index, each in enumerate(constants)])

    return generic_form(jax.jit(main), *unknown.values())


def generic_form(jitted: Any, *args: Any, **kwargs: Any) -> str:
    module = jitted.lower(*args, **kwargs).compiler_ir("stablehlo")
    return str(module.operation.get_asm(print_generic_op_form=True, enable_debug_info=True))
