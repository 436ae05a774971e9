"""The CPU that a function is compiled for, as the `llvm` dialect records it."""

import re
from typing import NamedTuple

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation


class NamedCpu(NamedTuple):
    """A function's CPU, by LLVM's names. A field that the IR does not give is empty."""

    cpu: str
    tune: str
    features: str
    """The feature list, such as `+fma,-avx`."""
    triple: str


def cpu_of(function: Operation) -> NamedCpu:
    features = ",".join(re.findall(r"[+-][\w.-]+", _setting(function, "target_features")))
    cpu, tune = _setting(function, "target_cpu"), _setting(function, "tune_cpu")
    return NamedCpu(cpu, tune, features, _triple(function))


def _text(op: Operation, name: str) -> str:
    """Return an attribute as it is printed, since one that xDSL cannot model is held as text."""
    attribute = op.get_attr_or_prop(name)
    if isinstance(attribute, StringAttr):
        return attribute.data
    return "" if attribute is None else str(attribute).strip('"')


def _setting(function: Operation, name: str) -> str:
    if text := _text(function, name):
        return text
    key = name.replace("_", "-")
    passed = re.search(rf'\[\s*"{key}"\s*,\s*"([^"]*)"', _text(function, "passthrough"))
    return passed[1] if passed else ""


def _triple(function: Operation) -> str:
    module = function.parent_op()
    return _text(module, "llvm.target_triple") if module else ""
