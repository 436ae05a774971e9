"""The text of `--help` and `--list-passes` that describes passes."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping

from xdsl.passes import ModulePass

from fma_passes.universe import UNIVERSE


def _purpose(pass_type: type[ModulePass]) -> str:
    return inspect.cleandoc(pass_type.__doc__ or "").partition("\n")[0]


def _spelled(default: object) -> str:
    if default is dataclasses.MISSING:
        return "(no default)"
    if isinstance(default, tuple):
        return ",".join(map(_spelled, default))
    return str(default).lower() if isinstance(default, bool | None) else str(default)


def own_passes() -> str:
    passes = UNIVERSE.all_passes.items()
    return "\n".join(f"  {name:<23}{_purpose(factory())}" for name, factory in passes)


def all_passes(available: Mapping[str, Callable[[], type[ModulePass]]]) -> str:
    """Describe every pass with its options and their defaults. Our own passes come first."""
    lines = []
    for name in {**UNIVERSE.all_passes, **available}:
        try:
            pass_type = available[name]()
        except ImportError as error:
            lines.append(f"{name}: needs the package {error.name}")
            continue
        lines.append(f"{name}: {_purpose(pass_type)}" if name in UNIVERSE.all_passes else name)
        for option in dataclasses.fields(pass_type):
            if option.init:
                setting = f"  {option.name}={_spelled(option.default)}"
                lines.append(f"{setting:<28} {option.metadata.get('help', '')}".rstrip())
    return "\n".join(lines)
