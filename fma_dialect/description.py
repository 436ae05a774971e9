"""`describe`: telling the passes and the checker what the ops of another dialect compute."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from xdsl.ir import Dialect, Operation
from xdsl.irdl import IRDLOperation, VariadicDef
from xdsl.universe import Universe

from fma_dialect.vocabulary import add_descriptions, built_in_names, is_built_in, meaning_of_name
from fma_dialect.vocabulary.described import DescriptionError, OpDescription, declared_attributes
from fma_dialect.vocabulary.signatures import PREDICATES, SIGNATURES, Signature
from fma_dialect.vocabulary.tables import Computation

_DIALECT_NAME = re.compile(r"[A-Za-z_][\w$]*")
_OP_NAME = re.compile(r"[\w$-]+(\.[\w$-]+)*")


def describe(dialect: Dialect | str, ops: Mapping[str, str]) -> None:
    """Say which upstream op each of a dialect's ops computes, for the rest of this process.

        describe(NPU, {"mul": "arith.mulf", "add": "arith.addf", "mad": "math.fma"})

    A later call adds to an earlier one, and wins where both name an op. A wrong description raises
    `ValueError`, and then none of it takes effect.
    """
    name = dialect.name if isinstance(dialect, Dialect) else dialect
    if not isinstance(name, str) or not _DIALECT_NAME.fullmatch(name):
        raise DescriptionError(f"expected a dialect or its name, such as 'npu', not {dialect!r}")
    if not isinstance(ops, Mapping):
        raise DescriptionError(f"expected the ops of '{name}' as a mapping of names, not {ops!r}")
    known = dialect if isinstance(dialect, Dialect) else _registered(name)
    classes = {each.name: each for each in known.operations} if known else None
    described: dict[str, OpDescription] = {}
    for key, upstream in ops.items():
        each = _described(_full_name(name, key), upstream)
        if classes is not None:
            each = _with_class(each, classes)
        if described.setdefault(each.name, each) != each:
            raise DescriptionError(f"'{each.name}' is described twice, in different ways")
    add_descriptions(name, described)


def _registered(name: str) -> Dialect | None:
    factory = Universe.get_multiverse().all_dialects.get(name)
    return factory() if factory else None


def _full_name(dialect: str, key: object) -> str:
    if not isinstance(key, str) or not _OP_NAME.fullmatch(key):
        raise DescriptionError(f"expected the name of an op of '{dialect}', not {key!r}")
    name = key if key.startswith(f"{dialect}.") else f"{dialect}.{key}"
    if is_built_in(name):
        raise DescriptionError(f"'{name}' cannot be described, since its meaning is built in")
    return name


def _described(name: str, text: object) -> OpDescription:
    if not isinstance(text, str) or not text.strip():
        raise DescriptionError(f"'{name}' needs an op's name, such as 'arith.mulf', not {text!r}")
    upstream, *words = text.split()
    if (signature := _signature(upstream)) is None:
        raise DescriptionError(f"'{name}' is described as '{upstream}', {_why_not(upstream)}")
    computation = _computation(upstream)
    tests = PREDICATES.get(computation.function, [])
    if words and (words[1:] or words[0] not in tests):
        expected = f"its tests are {', '.join(tests)}" if tests else "nothing may follow the name"
        raise DescriptionError(f"'{name}' is described as '{text}', but {expected}")
    predicate = tests.index(words[0]) if words else None
    return OpDescription(name, upstream, computation, signature, predicate)


def _computation(upstream: str) -> Computation:
    meaning = meaning_of_name(upstream)
    return Computation(meaning.kind, meaning.function)


def _signature(upstream: str) -> Signature | None:
    """Return the signature of an upstream op, or None if no op may be described as that.

    An op such as `llvm.fmul` has the signature of its counterpart in `arith` or `math`.
    """
    if upstream in SIGNATURES or upstream not in built_in_names():
        return SIGNATURES.get(upstream)
    # Other dialects keep a predicate or a value in ways of their own.
    plain = {
        _computation(name): each
        for name, each in SIGNATURES.items()
        if name.startswith(("arith.", "math.")) and not each.attribute
    }
    return plain.get(_computation(upstream))


def _why_not(upstream: str) -> str:
    if upstream in built_in_names():
        return "which is not known by its operands alone; leave the op out, and it is opaque"
    same_short_name = [name for name in SIGNATURES if _short(name) == _short(upstream)]
    advice = _did_you_mean(upstream, same_short_name, cutoff=0) or _did_you_mean(
        upstream, SIGNATURES, cutoff=0.5
    )
    return f"which is not an op that can be named{advice or '; name one of arith or math'}"


def _short(name: str) -> str:
    return name.rpartition(".")[2]


def _did_you_mean(name: str, choices: Iterable[str], cutoff: float) -> str:
    nearest = difflib.get_close_matches(name, list(choices), 1, cutoff)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


def _with_class(described: OpDescription, classes: Mapping[str, type[Operation]]) -> OpDescription:
    if (op_class := classes.get(described.name)) is None:
        advice = _did_you_mean(described.name, classes, cutoff=0.6)
        raise DescriptionError(f"the dialect has no op '{described.name}'{advice}")
    if issubclass(op_class, IRDLOperation) and (fault := _fault_in_class(described, op_class)):
        raise DescriptionError(f"'{described.name}' {fault}")
    return replace(described, op_class=op_class)


def _fault_in_class(described: OpDescription, op_class: type[IRDLOperation]) -> str | None:
    definition, signature = op_class.get_irdl_definition(), described.signature
    operands, results = (
        [each for _, each in declared] for declared in (definition.operands, definition.results)
    )
    is_free = signature.takes_indices and len(operands) >= signature.operands
    has_operands = is_free or _may_count(operands, signature.operands)
    if not has_operands or not _may_count(results, signature.results) or definition.regions:
        has = f"operands: {len(operands)}, results: {len(results)}"
        return described.complaint(f"{signature}, and has no regions; its class has {has}")
    if (needed := described.needed_attribute) and needed not in declared_attributes(op_class):
        return described.missing_attribute()
    return None


def _may_count(declared: Iterable[object], wanted: int) -> bool:
    """Whether the declared operands or results can be `wanted` in number.

    A variadic or optional declaration is checked later on the IR, where its count is known.
    """
    are_open = [isinstance(each, VariadicDef) for each in declared]
    required = are_open.count(False)
    return required <= wanted if any(are_open) else required == wanted
