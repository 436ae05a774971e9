"""The plugin that xDSL's tools load. It imports lazily, since a failure would break them all."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from xdsl.universe import Universe


def _lazy(module: str, name: str) -> Callable[[], Any]:
    return lambda: getattr(import_module(module), name)


UNIVERSE = Universe(
    all_dialects={
        "fma": _lazy("fma_dialect", "FMA"),
        "fma_riscv": _lazy("fma_dialect.riscv", "FMA_RISCV"),
    },
    all_passes={
        "fuse-fma": _lazy("fma_passes", "FuseFmaPass"),
        "fuse-rsqrt": _lazy("fma_passes", "FuseRsqrtPass"),
        "reassociate-fma": _lazy("fma_passes", "ReassociateFmaPass"),
        "unfuse-fma": _lazy("fma_passes", "UnfuseFmaPass"),
        "protect-fma": _lazy("fma_passes", "ProtectFmaPass"),
        "lower-fma": _lazy("fma_passes", "LowerFmaPass"),
        "convert-fma-to-riscv": _lazy("fma_passes", "ConvertFmaToRiscvPass"),
        "convert-fma-to-vector": _lazy("fma_passes", "ConvertFmaToVectorPass"),
    },
)
