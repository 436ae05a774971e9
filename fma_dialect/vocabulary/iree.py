"""How a module of IREE's names its back ends."""

import re

from xdsl.ir import Operation

from fma_dialect.ir import children, op_name

_CPU_BACK_END = re.compile(r'executable\W+target\W+llvm-cpu"')


def is_for_irees_cpus(module: Operation) -> bool:
    """Whether the module is for IREE's CPU back end, which puts `contract` on every `arith` op."""
    ops = children(module)
    ops += (variant for op in ops[:] if op_name(op) == "hal.executable" for variant in children(op))
    devices = [op for op in ops if "hal.device" in str(op.get_attr_or_prop("type"))]
    named = [
        *module.attributes.values(),
        *(op.get_attr_or_prop("initial_value") for op in devices),
        *(op.get_attr_or_prop("target") for op in ops),
    ]
    texts = (str(getattr(each, "meaning", each)).replace("\\22", '"') for each in named if each)
    return any(map(_CPU_BACK_END.search, texts))
