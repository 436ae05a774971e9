"""Running a function under the real XLA, to see what `jit` changes and which site is the cause."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import eval_jaxpr
from jax.extend.core import JaxprEqn

from fma_tools.check.numerics.findings import Event
from fma_tools.jax.barrier import sums_in, with_barriers
from fma_tools.jax.equations import with_places

Arrays: TypeAlias = Sequence[Any]


class Change(NamedTuple):
    """The elements of one result that `jit` changes in one way."""

    event: Event | None
    """None stands for a float that keeps less than half of its bits."""
    result: int
    where: Any
    before: Any
    after: Any


class RealRuns:
    """A function from arrays to a list of arrays, op by op and under `jit`."""

    def __init__(self, function: Callable[..., Arrays], arguments: Arrays) -> None:
        self._function = function
        self.closed = with_places(jax.make_jaxpr(function)(*arguments))

    @cached_property
    def jitted(self) -> Any:
        return self._jitted(())

    def _jitted(self, protected: Sequence[int]) -> Any:
        jaxpr = with_barriers(self.closed.jaxpr, dict.fromkeys(protected, (0, 1)))
        return jax.jit(lambda *xs: eval_jaxpr(jaxpr, self.closed.consts, *xs), keep_unused=True)

    def changes(self, arguments: Arrays) -> list[Change]:
        arrays = list(map(jnp.asarray, arguments))
        try:
            with jax.disable_jit():
                plain = self._function(*arrays)
        except ValueError:  # Without `jit`, JAX refuses a scan of no steps.
            plain = self._jitted(list(sums_in(self.closed)))(*arrays)
        pairs = enumerate(zip(plain, self.jitted(*arrays), strict=True))
        return [change for result, pair in pairs for change in _changes(result, *pair)]

    def culprit(self, arguments: Arrays, change: Change) -> JaxprEqn | None:
        """Protect more and more of the sums, and return the one that ends the change."""
        sums = sums_in(self.closed)
        numbers, arrays = list(sums), list(map(jnp.asarray, arguments))
        first = np.flatnonzero(change.where)[0]

        def is_mended(count: int) -> bool:
            after = self._jitted(numbers[:count])(*arrays)[change.result]
            left = _changes(change.result, change.before, after)
            return not any(c.event == change.event and c.where.flat[first] for c in left)

        if not numbers or not is_mended(len(numbers)):
            return None
        return sums[numbers[bisect_left(range(1, len(numbers)), True, key=is_mended)]]


def _changes(result: int, plain: Any, jitted: Any) -> Iterator[Change]:
    dtype = jitted.dtype
    if not jnp.issubdtype(dtype, jnp.number) and not jnp.issubdtype(dtype, jnp.bool_):
        return
    before, after = np.asarray(plain), np.asarray(jitted)
    masks: dict[Event | None, Any]
    if jnp.issubdtype(dtype, jnp.inexact):
        with np.errstate(all="ignore"):
            old, new = (each.astype(np.complex128) for each in (before, after))
            tolerance = float(jnp.finfo(dtype).eps) ** 0.5 / 2  # type: ignore[no-untyped-call]
            masks = {
                Event.NEW_NAN: np.isnan(new) & ~np.isnan(old),
                Event.NEW_INF: np.isinf(new) & np.isfinite(old),
                None: ~np.isclose(new, old, rtol=tolerance, atol=0, equal_nan=True),
            }
    else:
        masks = {Event.JUMP: before != after}
    for event, where in masks.items():
        if where.any():
            yield Change(event, result, np.asarray(where), before, after)
