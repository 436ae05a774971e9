"""A dialect that is described from Python is rewritten in its own ops, where that is safe."""

import re
from itertools import count

import pytest
from xdsl.dialects.arith import FastMathFlagsAttr
from xdsl.dialects.builtin import BoolAttr, FloatAttr, StringAttr, f32
from xdsl.ir import Dialect
from xdsl.irdl import (
    IRDLOperation,
    attr_def,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.traits import HasAncestor

from fma_dialect import describe
from fma_dialect.ir import op_name
from fma_dialect.vocabulary.signatures import SIGNATURES
from fma_passes import (
    FuseFmaPass,
    FuseRsqrtPass,
    LowerFmaPass,
    ProtectFmaPass,
    ReassociateFmaPass,
    UnfuseFmaPass,
)
from fma_tools import transform
from fma_tools.check.numerics.evaluate import OPERAND_COUNTS
from support import context

OPS = {
    "mul": "arith.mulf",
    "add": "arith.addf",
    "sub": "arith.subf",
    "div": "arith.divf",
    "neg": "arith.negf",
    "mad": "math.fma",
    "root": "math.sqrt",
}
BASIC = {name: OPS[name] for name in ("mul", "add", "mad")}
SITE = "p = mul a b; r = add p c"
LEG = "p = mul a a; q = mul b b; d = sub p q; r = root d"
CONTRACT = "<{fastmath = #arith.fastmath<contract>}>"
_NUMBERS = count()


@pytest.fixture
def npu():
    """A description lasts for the whole process, so each test has a dialect name of its own."""
    return f"npu{next(_NUMBERS)}"


def program(dialect, steps, type_="f32"):
    """Each step is `result = op operands`, and then any properties or attributes."""
    lines = []
    for step in steps.split("; "):
        result, name, operands, rest = re.fullmatch(r"(\w+) = ([\w.]+)([ \w]*)(.*)", step).groups()
        name = name if re.match(r"(arith|math|fma)\.", name) else f"{dialect}.{name}"
        values = ", ".join(f"%{each}" for each in operands.split())
        types = "" if " -> " in rest else f": ({', '.join([type_] * values.count('%'))}) -> {type_}"
        lines.append(f'%{result} = "{name}"({values}) {rest} {types}')
    arguments = ", ".join(f"%{each}: {type_}" for each in "abc")
    body = "\n".join(lines)
    return f"func.func @f({arguments}) -> {type_} {{\n{body}\nreturn %r : {type_}\n}}"


def run(text, *passes, dialect=None):
    """The ops of the function without the return, and the last pass's messages."""
    ctx = context()
    if dialect:
        ctx.load_dialect(dialect)
    module = Parser(ctx, text).parse_module()
    for each in passes or [FuseFmaPass()]:
        remarks = each.run(module).remarks
    module.verify()
    return list(module.walk())[2:-1], " ".join(remark.message for remark in remarks)


def names(ops):
    return [re.sub(r"^npu\d+\.", "", op_name(op)) for op in ops]


def dialect_of(name, **extras):
    """It has `mul`, `add` and `mad`, each with the further fields that `extras` gives it."""

    def op_class(short, operands):
        fields = {f"x{n}": operand_def() for n in range(operands)}
        fields |= {"name": f"{name}.{short}", "result": result_def(), **extras.get(short, {})}
        return irdl_op_definition(type(IRDLOperation)(short, (IRDLOperation,), fields))

    return Dialect(name, [op_class("mul", 2), op_class("add", 2), op_class("mad", 3)])


def test_a_description_counts_for_ops_that_a_pass_has_already_seen(npu):
    dialect = dialect_of(npu)
    ops, remarks = run(program(npu, SITE), dialect=dialect)
    assert names(ops) == ["mul", "add"] and "--describe" in remarks
    describe(dialect, {"mul": "arith.mulf"})
    assert "--describe" in run(program(npu, SITE), dialect=dialect)[1]
    describe(dialect, {"add": "arith.addf"})
    assert names(run(program(npu, SITE), dialect=dialect)[0]) == ["math.fma"]
    describe(dialect, {f"{npu}.mad": "math.fma"})
    assert names(run(program(npu, SITE), dialect=dialect)[0]) == ["mad"]
    describe(dialect, {"mul": "arith.divf"})
    assert names(run(program(npu, SITE), dialect=dialect)[0]) == ["mul", "add"]


@pytest.mark.parametrize("by_name", [False, True])
def test_the_new_op_has_the_registered_class(npu, by_name):
    dialect = dialect_of(npu)
    describe(npu if by_name else dialect, BASIC)
    (mad,), _ = run(program(npu, SITE), dialect=dialect)
    assert type(mad) is list(dialect.operations)[2] and not mad.properties


@pytest.mark.parametrize(
    ("steps", "pass_", "expected"),
    [
        ("p = mul a b; r = sub c p", FuseFmaPass(), "neg mad"),
        ("p = arith.mulf a b; r = add p c", FuseFmaPass(), "mad"),
        ("p = mul a b; r = arith.addf p c", FuseFmaPass(), "math.fma"),
        ("p = mul a b; q = math.absf p; r = add q c", FuseFmaPass(), "math.absf math.absf mad"),
        (LEG, FuseFmaPass(), "mul mul sub root"),
        (LEG, FuseFmaPass(guard="off"), "mul neg mad root"),
        ("n = neg c; r = mad a b n", UnfuseFmaPass(), "mul sub"),
        ("s = root a; r = div b s", FuseRsqrtPass(assume="fast"), "math.rsqrt mul"),
        (
            "p = mul a b; q = mul b c; s = add p q; r = add s c",
            ReassociateFmaPass(assume="fast"),
            "mad mad",
        ),
    ],
)
def test_each_pass_builds_in_the_dialect_where_it_can(npu, steps, pass_, expected):
    describe(npu, OPS)
    assert names(run(program(npu, steps), pass_)[0]) == expected.split()


def test_a_barrier_is_built_in_the_dialect_where_it_can(npu):
    describe(npu, OPS | {"pick": "arith.select", "test": "arith.cmpf"})
    ops, _ = run(program(npu, LEG), ProtectFmaPass())
    assert names(ops) == ["mul", "mul", *["arith.constant", "test", "pick"] * 2, "sub", "root"]
    assert run(str(ops[0].parent_op()), ProtectFmaPass())[1] == ""


@pytest.mark.parametrize(
    "setting",
    [
        "<{saturate}>",
        "{saturate}",
        '{round = "rtz"}',
        "{DIALECT.saturate}",
        "<{fastmath = #other.flags<all>}>",
    ],
)
@pytest.mark.parametrize("at", range(3))
def test_a_setting_is_never_lost(npu, setting, at):
    describe(npu, OPS)
    steps = ["p = mul a b", "n = neg p", "r = add n c"]
    steps[at] += setting.replace("DIALECT", npu)
    ops, remarks = run(program(npu, "; ".join(steps)), FuseFmaPass(assume="fast"))
    assert names(ops) == ["mul", "neg", "add"] and "not rewritten" in remarks


def test_an_op_with_a_setting_still_counts_for_the_guards(npu):
    describe(npu, OPS)
    steps = "p = mul a a; q = mul b b; d = sub p q; n = neg d{saturate}; r = root n{approx}"
    assert "guard edge" in run(program(npu, steps))[1]


def test_another_dialects_attribute_is_kept(npu):
    describe(npu, OPS)
    (mad,), _ = run(program(npu, SITE + "{my.note}"))
    assert "my.note" in mad.attributes


def test_a_default_value_is_no_setting(npu):
    def field():
        return {"saturate": prop_def(BoolAttr, default_value=BoolAttr.from_bool(False))}

    describe(dialect := dialect_of(npu, mul=field(), add=field(), mad=field()), BASIC)
    assert names(run(program(npu, SITE), dialect=dialect)[0]) == ["mad"]
    saturating = program(npu, SITE + "<{saturate = true}>")
    assert names(run(saturating, dialect=dialect)[0]) == ["mul", "add"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (lambda: {"mode": prop_def(StringAttr)}, "math.fma"),
        (lambda: {"result": result_def(f32)}, "math.fma"),
        (lambda: {"mode": opt_prop_def(StringAttr)}, "mad"),
        (lambda: {"fastmath": prop_def(FastMathFlagsAttr)}, "mad"),
        (lambda: {"flags": attr_def(FastMathFlagsAttr)}, "mad"),
        (lambda: {"traits": traits_def(HasAncestor(context().get_op("func.func")))}, "mad"),
    ],
)
def test_the_new_op_verifies(npu, fields, expected):
    describe(dialect := dialect_of(npu, mad=fields()), BASIC)
    (op,), _ = run(program(npu, SITE, "f64"), dialect=dialect)
    assert names([op]) == [expected] and all(each.has_one_use() for each in op.operands)


def test_flags_go_only_where_the_class_has_a_place_for_them(npu):
    flagged = {name: {"fastmath": opt_prop_def(FastMathFlagsAttr)} for name in ("mul", "add")}
    describe(dialect := dialect_of(npu, **flagged), BASIC)
    (mad,), _ = run(program(npu, f"p = mul a b{CONTRACT}; r = add p c{CONTRACT}"), dialect=dialect)
    assert not mad.properties
    refused = program(npu, f"p = mul a b{CONTRACT}; r = add p c{CONTRACT}{{fma.precise}}")
    ops, _ = run(refused, LowerFmaPass(), dialect=dialect)
    assert not ops[1].properties["fastmath"].data


def test_lowering_writes_no_flags_on_an_op_without_them(npu):
    describe(dialect := dialect_of(npu), BASIC)
    ops, _ = run(program(npu, SITE + "{fma.precise}"), LowerFmaPass(), dialect=dialect)
    assert not any(op.properties or op.attributes for op in ops)


def test_an_unregistered_op_keeps_its_flags_and_obeys_them(npu):
    describe(npu, OPS)
    (mad,), _ = run(program(npu, f"p = mul a b{CONTRACT}; r = add p c{CONTRACT}"))
    assert str(mad.properties["fastmath"]) == "#arith.fastmath<contract>"
    assert "lacks fastmath" in run(program(npu, f"p = mul a b{CONTRACT}; r = add p c"))[1]


@pytest.mark.parametrize(
    ("type_", "has_remark"), [("i32", False), ("!own.tile<4xf32>", True), ("complex<f32>", True)]
)
def test_other_types_are_left(npu, type_, has_remark):
    describe(npu, OPS)
    text = program(npu, SITE + "; s = root r; t = div a s; u = mad a b c", type_)
    for pass_ in (FuseFmaPass, FuseRsqrtPass, ReassociateFmaPass, UnfuseFmaPass):
        ops, remarks = run(text, pass_(assume="fast"))
        assert names(ops) == ["mul", "add", "root", "div", "mad"]
        assert ("builtin float type" in remarks) == (has_remark and pass_ is FuseFmaPass)


def test_a_constant_in_the_attributes_is_not_given_a_second_value(npu):
    describe(npu, OPS | {"const": "arith.constant"})
    steps = "k = const{value = 2.0 : f32}; p = mul a b; r = sub p k"
    assert names(run(program(npu, steps))[0]) == ["const", "neg", "mad"]
    ops, _ = run(program(npu, steps.replace("{", "<{").replace("}", "}>")))
    assert names(ops) == ["const", "mad"] and ops[0].properties["value"] == FloatAttr(-2, f32)


@pytest.mark.parametrize(
    ("upstream", "step", "guard"),
    [
        ("math.log", "r = last d", "edge"),
        ("llvm.intr.sqrt", "r = last d", "edge"),
        ("math.floor", "r = last d", "integer"),
        ("arith.fptosi", "i = last d: (f32) -> i32; r = neg a", "integer"),
        ("arith.cmpf olt", "i = last d c: (f32, f32) -> i1; r = neg a", "edge"),
        (
            "arith.cmpf",
            'i = last d c{predicate = "olt"}: (f32, f32) -> i1; r = neg a',
            "edge",
        ),
    ],
)
def test_the_guards_know_described_ops(npu, upstream, step, guard):
    describe(npu, OPS | {"last": upstream})
    steps = "p = mul a a; q = mul b b; d = sub p q; " + step
    assert f"guard {guard}" in run(program(npu, steps))[1]


def test_the_checker_counts_the_operands_of_each_op_as_a_description_does():
    counts = {name.partition(".")[2]: each.operands for name, each in SIGNATURES.items()}
    shared = counts.keys() & OPERAND_COUNTS.keys()
    assert len(shared) > 60 and all(counts[name] == OPERAND_COUNTS[name] for name in shared)


@pytest.mark.parametrize(
    ("ops", "message"),
    [
        ({"mull": "arith.mulf"}, r"has no op 'npu\d+.mull'; did you mean 'npu\d+.mul'"),
        ({"mul": "arith.mulff"}, "'arith.mulff'.*did you mean 'arith.mulf'"),
        ({"mad": "arith.fma"}, "did you mean 'math.fma'"),
        ({"mul": "scf.for"}, "not known by its operands alone"),
        ({"mul": 3}, "needs an op's name"),
        ({"mul": "math.fma"}, "takes 3 operands.*its class has operands: 2"),
        ({"mul": "arith.cmpf"}, "needs a property or attribute named 'predicate'"),
        ({"mul": "arith.cmpf less"}, "its tests are false, oeq"),
    ],
)
def test_a_wrong_description_is_an_error_and_changes_nothing(npu, ops, message):
    with pytest.raises(ValueError, match=message):
        describe(dialect := dialect_of(npu), BASIC | ops)
    assert names(run(program(npu, SITE), dialect=dialect)[0]) == ["mul", "add"]


@pytest.mark.parametrize(
    ("dialect", "op"), [("arith", "addf"), ("llvm", "x"), ("stencil", "apply")]
)
def test_a_built_in_meaning_cannot_be_changed(dialect, op):
    with pytest.raises(ValueError, match="its meaning is built in"):
        describe(dialect, {op: "arith.mulf"})


def test_an_op_with_the_wrong_operands_is_an_error(npu):
    describe(npu, OPS)
    text, message = program(npu, "r = mul a b c"), "mul' is described as arith.mulf, which takes 2"
    with pytest.raises(ValueError, match=message):
        run(text)
    with pytest.raises(ValueError, match=f"<text>:2:.*{message}"):
        transform(text)
