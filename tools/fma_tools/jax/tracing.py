"""From a Python function to its jaxpr, and from that to StableHLO."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.core import Tracer, eval_jaxpr
from jax.extend import source_info_util
from jax.extend.core import Jaxpr

from fma_tools.jax.equations import with_places

# The equations that this package makes then have the place of the user's call.
source_info_util.register_exclusion(os.path.dirname(__file__) + os.sep)


def traced(call: Callable[[], Any]) -> tuple[Any, Callable[[Sequence[Any]], Any]]:
    """The closed jaxpr of a call, and a function that builds its result from the jaxpr's.

    The arguments become the jaxpr's constants. So the function sees each as it was given, also a
    string or a static number. Likewise, a part of the result that is not computed stays as it is.
    """
    fixed: dict[int, Any] = {}
    trees: list[Any] = []

    def computed() -> list[Any]:
        leaves, tree = jax.tree.flatten(call())
        trees.append(tree)
        fixed.update((at, leaf) for at, leaf in enumerate(leaves) if not isinstance(leaf, Tracer))
        return [leaf for leaf in leaves if isinstance(leaf, Tracer)]

    def result(values: Sequence[Any]) -> Any:
        rest, count = iter(values), len(fixed) + len(values)
        return trees[0].unflatten([fixed[at] if at in fixed else next(rest) for at in range(count)])

    return with_places(jax.make_jaxpr(computed)()), result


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


def generic_form(jitted: Any, *args: Any) -> str:
    module = jitted.lower(*args).compiler_ir("stablehlo")
    return str(module.operation.get_asm(print_generic_op_form=True, enable_debug_info=True))
