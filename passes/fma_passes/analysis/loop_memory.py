"""Store-to-load forwarding: finding the loads of a loop that read what it has just stored.

Two iterations are run on fingerprints. A load in the second that has the address of an earlier
store reads that store, however the two addresses are spelled.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation, SSAValue

from fma_dialect.ir import is_float
from fma_dialect.vocabulary import Kind, access_of, kind_of
from fma_passes.analysis.fingerprints import (
    PRIME,
    Fingerprints,
    address_of,
    combined,
    is_repeatable,
    scramble,
)
from fma_passes.analysis.successor_operands import SuccessorOperand, successor_operands


class StoreForwarding(NamedTuple):
    """A load that reads what a store of the same loop wrote."""

    stored: SSAValue
    loaded: SSAValue
    from_last_iteration: bool
    in_place: bool
    """Whether the address is the same in every iteration."""


def forwardings(
    ops: Sequence[Operation],
    owner: Operation | None,
    back_edges: Sequence[SuccessorOperand],
    outside: Fingerprints,
) -> list[StoreForwarding]:
    """Find the loads among a loop's `ops` that read a float which the loop has stored.

    `owner` is the op whose region the loop is, and `outside` numbers the values from before the
    loop.
    """
    stores = (access_of(op) for op in ops if kind_of(op) is Kind.STORE)
    if not any(store and is_float(store.value) for store in stores):
        return []
    numbers: dict[SSAValue, int] = {}
    memory: dict[int, tuple[SSAValue, int, int]] = {}
    """For each address, the stored value, its fingerprint, and the iteration that stored it."""
    first_addresses: dict[Operation, int] = {}
    found, repeating = [], set(back_edges)

    def number(value: SSAValue) -> int:
        return numbers[value] if value in numbers else outside.of(value)

    for iteration in range(2):
        for op in ops:
            if access := access_of(op):
                address, value = address_of(op, number), access.value
                in_place = first_addresses.setdefault(op, address) == address
                if kind_of(op) is Kind.STORE:
                    memory[address] = value, 0 if is_float(value) else number(value), iteration
                    continue
                stored, numbers[value], when = memory.get(address, (None, scramble(address), 0))
                if iteration and stored is not None and is_float(value):
                    found.append(StoreForwarding(stored, value, when < iteration, in_place))
            elif is_repeatable(op):
                for result in op.results:
                    inputs = None if is_float(result) else list(map(number, op.operands))
                    numbers[result] = hash(result) if inputs is None else combined(result, inputs)
            else:
                merged = [pair.target for pair in successor_operands(op) if pair not in repeating]
                numbers.update((v, scramble(hash(v), iteration)) for v in (*op.results, *merged))
        numbers.update(_next_arguments(owner, back_edges, number))
    return found


def _next_arguments(
    owner: Operation | None,
    back_edges: Sequence[SuccessorOperand],
    number: Callable[[SSAValue], int],
) -> dict[SSAValue, int]:
    following: dict[SSAValue, int] = {}
    body = owner.regions[0].first_block if owner else None
    if owner is not None and body is not None and body.args:
        following = {argument: scramble(hash(argument)) for argument in body.args}
        counter, step = body.args[0], owner.get_attr_or_prop("step")
        if kind_of(owner) is Kind.FOR and isinstance(step, IntegerAttr):
            following[counter] = (number(counter) + step.value.data) % PRIME
        elif kind_of(owner) is Kind.FOR and len(owner.operands) > 2:
            following[counter] = (number(counter) + number(owner.operands[2])) % PRIME
    return following | {start: number(end) for end, start in back_edges if not is_float(end)}
