"""Asking `protect-fma` which equations of a jaxpr need a barrier.

Each equation gets a name of its own. JAX copies that into the location of every op that it makes
of the equation, and so the pass's answer leads back to it.
"""

import re
import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from jax.extend.core import Jaxpr, JaxprEqn

from fma_passes import ProtectFmaPass, Reason
from fma_passes.policy.barriers import is_barrier
from fma_tools.ir.mlir.document import MlirDocument
from fma_tools.ir.mlir.reader import Reader, full_context
from fma_tools.jax.barrier import Barriers, everywhere
from fma_tools.jax.equations import rewritten
from fma_tools.jax.tracing import stablehlo_of
from fma_tools.keep.bisection import BisectionRun
from fma_tools.keep.lists import KeepList
from fma_tools.keep.marking import Places
from fma_tools.text.source import Source

_TAG = "fma_equation_"
_NUMBER = re.compile(rf".*{_TAG}(\d+)")


def needed_barriers(
    jaxpr: Jaxpr, constants: Sequence[Any], pass_: ProtectFmaPass, keep: KeepList
) -> Barriers:
    """The barriers that the pass asks for. Where it cannot be asked, every sum gets them."""
    tagged = rewritten(jaxpr, _tagged)
    try:
        text = stablehlo_of(tagged, constants)
    except Exception:  # JAX raises many kinds, as for an axis that only an outer function binds.
        return everywhere(jaxpr)
    bisection = BisectionRun.from_environment()
    found = _barriers_in(text, pass_, tuple(keep.entries), keep.everything, bisection)
    return everywhere(jaxpr) if found is None else found


def _tagged(number: int, _: JaxprEqn, equation: JaxprEqn) -> list[JaxprEqn]:
    if equation.primitive.name == "pallas_call":
        raise ValueError("protect cannot see inside a Pallas kernel; protect the code around it")
    source = equation.source_info
    names = source.name_stack.extend(f"{_TAG}{number}")
    return [equation.replace(source_info=source.replace(name_stack=names))]


@lru_cache(maxsize=16)
def _barriers_in(
    text: str, pass_: ProtectFmaPass, entries: Any, everything: bool, bisection: BisectionRun | None
) -> Barriers | None:
    """The pass's answer, or None if it names a site that leads back to no equation.

    It is cached, since a function that is not under `jit` is traced at every call.
    """
    document = Reader(full_context(), verify=False).parse(Source("<jax>", text))
    _mark(document, KeepList(entries, everything), bisection)
    found: dict[int, set[int]] = {}
    for remark in pass_.run(document.module).remarks:
        tags = filter(None, map(_NUMBER.match, document.location_names(remark.op)))
        if remark.reason is not Reason.PROTECTED or (tag := next(tags, None)) is None:
            return None
        held = (at for at, operand in enumerate(remark.op.operands) if is_barrier(operand))
        found.setdefault(int(tag[1]), set()).update(held)
    return found


def _mark(document: MlirDocument, keep: KeepList, bisection: BisectionRun | None) -> None:
    if not keep and not bisection:
        return
    places = Places(document, in_source_only=True)
    places.mark(bisection.added_to(keep) if bisection else keep, is_part=True)
    if bisection:
        bisection.report(document.source.name, places.to_hunt(keep, by_flags=False))
    # A list may serve several functions of one file, so an entry may match nothing.
    for position, message in keep.warnings(places.seen()):
        warnings.warn(f"{position}: {message}", stacklevel=1)
