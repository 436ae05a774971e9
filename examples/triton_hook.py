"""Let fma-opt, not Triton, decide which multiplies fuse. It needs Triton, but no GPU."""

import sys
from importlib.metadata import version
from typing import Any

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

from fma_tools import transform

# Triton's IR has no fast-math flags.
PIPELINE = "fuse-fma{assume=contract}"


def hook(backend: Any = None, stages: Any = None, *_: Any) -> tuple[str, str] | None:
    if stages is None:  # Triton asks for a key and a hash, for its caches.
        key = f"fma-opt {version('fma-opt')} {PIPELINE}"
        return key, key
    make_llir = stages["llir"]

    def fused(source: Any, metadata: Any) -> str:
        text, remarks = transform(make_llir(source, metadata), PIPELINE)
        for remark in remarks:
            print(f"{remark['origin']}: {remark['message']}", file=sys.stderr)
        return text

    stages["llir"] = fused
    return None


@triton.jit
def softmax(x, y, scale, bias, N: tl.constexpr):
    at = tl.program_id(0) * N + tl.arange(0, N)
    scores = tl.load(x + at) * scale
    powers = tl.exp(scores - tl.max(scores))  # Fused, the largest would not give 0.
    tl.store(y + at, powers / tl.sum(powers) * scale + bias)


def main() -> None:
    triton.knobs.runtime.add_stages_inspection_hook = hook
    types = {"x": "*fp32", "y": "*fp32", "scale": "fp32", "bias": "fp32", "N": "constexpr"}
    kernel = triton.compile(
        triton.compiler.ASTSource(softmax, types, {"N": 512}),
        target=GPUTarget("cuda", 90, 32),
        options={"enable_fp_fusion": False},
    )
    print(kernel.asm["ptx"])


if __name__ == "__main__":
    main()
