"""What fusion needs to know about a processor. `benchmarks/measure_targets.py` makes the table."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

AUTO_TARGET = "auto"
NATIVE_TARGET = "native"
GENERIC_TARGET = "generic"
GPUS = ("nvptx", "amdgpu")


@dataclass(frozen=True, kw_only=True)
class Target:
    """One processor. Without ports, loops are not timed and the most multiplies are removed."""

    name: str
    fma_types: tuple[str, ...]
    """The element types that have an FMA instruction."""
    vector_fma_types: tuple[str, ...] = ()
    """Further element types, which have one only in vectors."""
    add_latency: int = 0
    chained_add_latency: int = 0
    """An add's latency when it feeds another add, if that is shorter."""
    mul_latency: int = 0
    fma_latency: int = 0
    """Cycles from a factor to the result."""
    fma_addend_latency: int = 0
    """Cycles from the addend to the result."""
    add_ports: tuple[int, ...] = ()
    """The units that can start an add. The numbers matter only for which units are shared."""
    mul_ports: tuple[int, ...] = ()
    fma_ports: tuple[int, ...] = ()
    stores_stall_fma: bool = False
    """Whether a store takes a slot from the FMAs, though not from the multiplies."""
    stalling_store_bits: int = 0
    """The least width of a store that stalls the FMAs, if only stores of wide vectors do."""
    stalled_fma_slots: int = 0
    """How many slots such a store takes, if more than one."""
    splits_wide_ops: bool = False
    """Whether an op as wide as `stalling_store_bits` holds its port for two cycles."""
    free_abs: bool = False
    free_swizzles: bool = False
    architecture: str = ""
    source: str = ""
    """Where the figures come from."""

    def __post_init__(self) -> None:
        if len({bool(self.add_ports), bool(self.mul_ports), bool(self.fma_ports)}) > 1:
            raise ValueError("a target needs add_ports, mul_ports and fma_ports, or none of them")


def _cell(column: str, text: str) -> Any:
    if column.endswith(("_latency", "_bits", "_slots")):
        return int(text or 0)
    if column.endswith("_ports"):
        return tuple(map(int, text.split()))
    if column.startswith(("free_", "stores_", "splits_")):
        return bool(text)
    return tuple(text.split()) if column.endswith("_types") else text


@cache
def known_targets() -> dict[str, Target]:
    table = Path(__file__).with_name("targets.csv").read_text(encoding="utf-8")
    rows = csv.DictReader(table.splitlines())
    return {row["name"]: Target(**{c: _cell(c, text) for c, text in row.items()}) for row in rows}
