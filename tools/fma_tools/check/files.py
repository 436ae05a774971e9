"""Checking one input, with its errors as results, and finding the sites to keep in it."""

import argparse
import os
import re
from collections.abc import Callable, Sequence

import numpy as np

from fma_tools.check.functions import FileCheck, FileResult
from fma_tools.check.numerics.samples import BadValue
from fma_tools.check.project.units import Unit
from fma_tools.check.records import Record
from fma_tools.check.risks import risks_of
from fma_tools.cli.corpus import refuse_folder
from fma_tools.keep.lists import Place
from fma_tools.text.files import Bytecode, load
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError, Position, Source


def check_unit(
    unit: Unit, args: argparse.Namespace, tell: Callable[[Record], None] | None = None
) -> list[FileResult]:
    """Checks one file, and returns a result for each part. `tell` gets each record at once."""
    if unit.error:
        return [FileResult(error=unit.error)]
    try:
        refuse_folder(unit.path)
        whole = list(map(load, args.files if args.compares else [unit.path]))
        parts = _parts(whole) if args.split_input_file else [whole]
    except InputError as error:
        return [FileResult(error=str(error))]
    results = []
    for sources in parts:
        results.append(result := _checked(sources, args, unit, tell=tell))
        if args.write_keep:
            result.to_keep = _sites_to_keep(sources, args, unit, result.records)
    _warn_once_of_entries([each for each in results if not each.error], args.keep)
    return results


def _warn_once_of_entries(parts: Sequence[FileResult], lists: Sequence[str]) -> None:
    """Keeps a warning about a keep-list entry only if all parts give it, and then only once."""
    starts = tuple(f"{printable(path)}:" for path in lists)
    warnings = [part.warnings.splitlines(keepends=True) for part in parts]
    common = set(warnings[0]).intersection(*warnings) if parts else set()
    for part, lines in zip(parts, warnings, strict=True):
        part.warnings = "".join(n for n in lines if n in common or not n.startswith(starts))
        common = set()


def _parts(sources: Sequence[Source | Bytecode]) -> Sequence[Sequence[Source | Bytecode]]:
    """Splits the sources, and pairs each part with the other file's part in the same position."""
    split: list[Sequence[Source | Bytecode]] = [
        [*each.chunks()] if type(each) is Source else [each] for each in sources
    ]
    if len(split[0]) != len(split[-1]):
        message = f"its number of parts is {len(split[-1])}, and the other file's {len(split[0])}"
        raise InputError.at(Position(sources[-1].name), message)
    return list(zip(*split, strict=True))


def check_source(source: Source, args: argparse.Namespace, names: Sequence[str]) -> FileResult:
    """Checks IR that is already in memory. `names` are the names of the arguments of `@main`."""
    return _checked([source], args, Unit(source.name), names)


def _sites_to_keep(
    sources: Sequence[Source | Bytecode],
    args: argparse.Namespace,
    unit: Unit,
    records: list[Record],
) -> list[Place]:
    """Returns the sites to leave unfused so that no site is blamed any more.

    With one site kept, the next may do the same harm, so the check is repeated.
    """
    kept: dict[Place, None] = {}
    checked = unit
    while True:
        risks = [risk for each in records for risk in risks_of(each) if risk.evidence["blame"]]
        places = [Place(*risk.place.values()) for risk in risks]
        # GCC may count columns otherwise than Clang, which made this IR.
        sites = [
            Place(os.path.realpath(p.path), p.line, 0 if unit.is_for_gcc else p.column)
            for p in places
        ]
        if not all(site in kept for site in sites):
            kept |= dict.fromkeys(sites)
            checked = unit._replace(functions=frozenset(risk.kernel["function"] for risk in risks))
        elif checked is not unit:
            checked = unit  # A kept site also changes the functions that were not blamed.
        else:
            return list(kept)
        records = _checked(sources, args, checked, kept=list(kept)).records


def _checked(
    sources: Sequence[Source | Bytecode],
    args: argparse.Namespace,
    unit: Unit,
    names: Sequence[str] = (),
    *,
    tell: Callable[[Record], None] | None = None,
    kept: Sequence[Place] = (),
) -> FileResult:
    try:
        with np.errstate(all="ignore"):
            result = FileCheck(sources, args, names, kept).run(unit, tell)
    except BadValue as error:
        place = Position(unit.source or sources[0].name)
        result = FileResult(error=str(InputError.at(place, printable(str(error)))))
    except InputError as error:
        result = FileResult(error=str(error))
    if unit.source:
        in_ir = re.compile(re.escape(printable(unit.path)) + r"(:\d+)*")
        result.warnings = in_ir.sub(lambda _: printable(unit.source), result.warnings)
        result.error = result.error and in_ir.sub(lambda _: printable(unit.source), result.error)
    return result
