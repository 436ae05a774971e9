"""The rules of the architecture: who may import whom, and who may know what."""

import ast
import inspect
import re
from collections import Counter
from graphlib import TopologicalSorter
from importlib import import_module

import pytest
from xdsl.dialects import get_all_dialects
from xdsl.ir import Operation
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.mlir_lexer import MLIRLexer

from support import ROOT


def nodes_of(path):
    return list(ast.walk(ast.parse(path.read_text())))


def files_under(place):
    found = [ROOT / place] if place.endswith(".py") else list((ROOT / place).rglob("*.py"))
    assert found, f"{place} has no source"
    return found


def nodes_under(place):
    return [node for path in files_under(place) for node in nodes_of(path)]


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    package = next(index for index, part in enumerate(parts) if part.startswith("fma_"))
    return ".".join(parts[package:]).removesuffix(".__init__")


def imported_names(nodes):
    """`from a import b` gives `a.b`, since `b` may be a module."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "a relative import would escape these rules"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def is_source(path):
    return path.suffix == ".py" or (path / "__init__.py").exists()


REWRITING = ("fma_passes.rewriting", "xdsl.pattern_rewriter")
DECIDING = ("fma_passes.policy", *REWRITING)
TOOLS = {path.stem: path for path in (ROOT / "tools/fma_tools").iterdir() if is_source(path)}
COMMANDS = ("opt", "report", "check", "cc", "bisect")
# All that each room may take from the others. A command may take from any room but a command.
ROOMS = {
    "text": (),
    "cli": ("text",),
    "ir": ("text",),
    "keep": ("text", "ir"),
    "pipeline": ("text", "ir"),
}
WITHOUT_PASSES = ("text", "cli", "ir", "keep", "check/symbolic", "check/numerics")


def layering_of_tools():
    """Each folder of tools/, with what it may not import."""
    for name in sorted(TOOLS.keys() - {"__init__"}):
        allowed = ROOMS if name in (*COMMANDS, "jax") else ROOMS[name]
        allowed = (*allowed, "check") if name == "jax" else allowed
        others = {*TOOLS, "transform"} - {name, *allowed}
        yield f"tools/fma_tools/{name}", [f"fma_tools.{other}" for other in sorted(others)]
    yield from ((f"tools/fma_tools/{name}", ["fma_passes"]) for name in WITHOUT_PASSES)
    check = {path.stem for path in TOOLS["check"].iterdir() if is_source(path)} - {"numerics"}
    for name, own in (("symbolic", {"symbolic"}), ("numerics", set())):
        above = [f"fma_tools.check.{other}" for other in sorted(check - own)]
        yield f"tools/fma_tools/check/{name}", [*above, "fma_tools.ir", "fma_tools.pipeline"]


def test_every_file_has_a_room():
    assert [name for name, path in TOOLS.items() if not path.is_dir()] == ["__init__"]
    page = (ROOT / "docs/architecture.md").read_text()
    assert [name for name in TOOLS if name != "__init__" and f" {name}/" not in page] == []


def is_in(name, module):
    return f"{name}.".startswith(f"{module}.")


@pytest.mark.parametrize(
    ("place", "forbidden"),
    [
        ("fma_dialect", ("fma_passes", "fma_tools")),
        ("passes", ("fma_tools",)),
        ("passes/fma_passes/analysis", ("fma_passes.guards", "fma_passes.cost", *DECIDING)),
        ("passes/fma_passes/guards", DECIDING),
        ("passes/fma_passes/cost", DECIDING),
        ("passes/fma_passes/policy", REWRITING),
        ("tools/fma_tools/text", ("fma_dialect",)),
        *layering_of_tools(),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_imports_go_one_way(place, forbidden):
    names = imported_names(nodes_under(place))
    assert not [name for name in names if any(is_in(name, module) for module in forbidden)]


def test_no_modules_import_each_other_in_a_cycle():
    """Imports inside functions count, and so do those for type checking."""
    files = [path for place in ("fma_dialect", "passes", "tools") for path in files_under(place)]
    modules = {module_name(path): path for path in files}
    graph = {
        module: {
            name if name in modules else name.rpartition(".")[0]
            for name in imported_names(nodes_of(path))
        }
        for module, path in modules.items()
    }
    TopologicalSorter(graph).prepare()  # Its error names the cycle.


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name != "_"


def private_names_of_xdsl(folder):
    """The private names that the folder takes from outside, or overrides in a class of xDSL's.

    One that xDSL has dropped still counts while the folder only reads it.
    """
    nodes = nodes_under(folder)
    read, defined, overridden = set(), set(), set()
    # A field of ours on `self` does not excuse the same name on another object.
    on_self, own_fields = set(), set()
    for node in nodes:
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self":
            (own_fields if isinstance(node.ctx, ast.Store) else on_self).add(node.attr)
        elif isinstance(node, ast.Attribute):
            read.add(node.attr)
        elif isinstance(node, ast.FunctionDef):
            defined.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            defined.add(node.id)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("attr"):
            read.update(arg.value for arg in node.args[:2] if type(getattr(arg, "value", 0)) is str)
    for name in imported_names(nodes):
        read.update(name.split(".") if name.startswith("xdsl") else ())
    for path in files_under(folder):
        overridden |= overridden_names(path)
    read |= on_self - own_fields
    return set(filter(is_private, read - defined | overridden)) - NAMED_TUPLE_NAMES


def overridden_names(path):
    """Those that a class in the file uses on itself, and one of its bases in xDSL has too."""
    found = set()
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, ast.ClassDef):
            module = import_module(module_name(path))
            found |= member_names(node) & members_from_xdsl(getattr(module, node.name))
    return found


def member_names(class_node):
    nodes = list(ast.walk(class_node))
    methods = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    return methods | {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def members_from_xdsl(cls):
    bases = [base for base in cls.__mro__ if base.__module__.startswith("xdsl")]
    return {name for base in bases for name in (*vars(base), *inspect.get_annotations(base))}


NAMED_TUPLE_NAMES = {"_replace", "_asdict", "_fields", "_make"}
# What to look at first when xDSL's version goes up.
READERS_PRIVATE_NAMES = {
    Parser: """_consume_token _current_token _get_block_from_name _get_op_by_name
        _parse_attribute_entry _parse_attribute_type _parse_block _parse_block_body
        _parse_dialect_resource_handle _parse_op_result_list _parse_optional_array_attr
        _parse_optional_block_arg_list _parse_optional_bool_int_or_float _parse_optional_token
        _parser_state _register_ssa_definition _resume_from _builtin_float_types""",
    MLIRLexer: "_lex_string_literal",
    Printer: "_blocks _get_block_name _indent _print_new_line _print_results",
    Operation: "_operand_uses _operands",
}


def test_the_private_names_that_the_reader_uses_are_listed_and_exist():
    listed = {name: cls for cls, names in READERS_PRIVATE_NAMES.items() for name in names.split()}
    assert [name for name, cls in listed.items() if name not in members_from_xdsl(cls)] == []
    assert private_names_of_xdsl("tools/fma_tools/ir/mlir") == listed.keys()


@pytest.mark.parametrize("folder", ["fma_dialect", "passes"])
def test_what_loads_into_other_tools_uses_no_private_name_of_xdsl(folder):
    assert private_names_of_xdsl(folder) == set()


def test_the_passes_know_ops_through_the_vocabulary_alone():
    # xDSL has no table for the producers' dialects.
    dialects = {*get_all_dialects(), "fma", "fir", "hlfir", "tt", "index"}
    strings = (n.value for n in nodes_under("passes") if isinstance(n, ast.Constant))
    names = (re.fullmatch(r"(\w+)\.[\w.]*", text) for text in strings if isinstance(text, str))
    assert [name[0] for name in names if name and name[1] in dialects] == []


def classes():
    files = (path for place in ("fma_dialect", "passes", "tools") for path in files_under(place))
    return [node for path in files for node in nodes_of(path) if isinstance(node, ast.ClassDef)]


def test_a_class_has_a_name_of_its_own_and_says_what_it_is():
    public = [node for node in classes() if not node.name.startswith("_")]
    assert [name for name, count in Counter(n.name for n in public).items() if count > 1] == []
    assert [node.name for node in public if not ast.get_docstring(node)] == []


@pytest.mark.parametrize("folder", ["passes", "tools/fma_tools/cc", "tools/fma_tools/pipeline"])
def test_only_a_dialect_names_its_flags_property(folder):
    strings = {node.value for node in nodes_under(folder) if isinstance(node, ast.Constant)}
    assert not strings & {"fastmath", "fastmathFlags", "no_contraction"}
