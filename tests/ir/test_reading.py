"""Files come back as they were, and bad ones get a clean error."""

import random
import re
import struct
import tracemalloc

import pytest

from fma_dialect.ir import op_name, walk
from fma_tools.ir.mlir.layout import Layout
from fma_tools.ir.mlir.parser import RecordingParser
from fma_tools.ir.mlir.printer import FaithfulPrinter
from fma_tools.ir.mlir.reader import Reader
from fma_tools.pipeline.passes import parse_passes, run_passes
from fma_tools.text.source import InputError, Source
from support import ROOT, context, llvm, llvm_tool, parse
from support.programs import random_program

FILES = sorted((ROOT / "tests/data").glob("*/*.mlir"))
FUSED_OPS = ("math.fma", "llvm.intr.fma", "math.rsqrt")
GAINS = {
    "c_kernels_llvm_O1_default_debuginfo": [0, 10, 0],
    "fortran_hlfir_generic": [4, 0, 1],
    "layernorm_scf_debuginfo": [2, 0, 0],
    "matmul_linalg_named": [0, 0, 0],
    "nbody_affine": [4, 0, 0],
    "softmax_vector_neg_inf": [1, 0, 0],
    "torch_layernorm_dense_resource": [3, 0, 0],
}
GENERIC = ("--allow-unregistered-dialect", "--mlir-print-op-generic")
LOCATED = (*GENERIC, "--mlir-print-debuginfo")
NO_TOOL = "/nonexistent/mlir-opt"
FLOAT_BITS = {
    **{"f16": 16, "bf16": 16, "f32": 32, "f64": 64, "f80": 80, "f128": 128, "tf32": 19},
    **{"f8E5M2": 8, "f8E4M3FN": 8, "f8E5M2FNUZ": 8, "f8E8M0FNU": 8, "f6E2M3FN": 6, "f4E2M1FN": 4},
}


def read(text, via=NO_TOOL):
    return Reader(context(), via=via).parse(Source("in.mlir", text))


def through(text, pipeline="", via=NO_TOOL, **options):
    document = run_passes(parse_passes([pipeline]), read(text, via))
    return document.text(**options) if options else document.in_users_form().decode()


def normal(text, flags=GENERIC):
    return llvm("mlir-opt", *flags, text=text)


@pytest.mark.sampled(18)
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_real_files_are_unchanged_and_fuse(path):
    tool, saved = llvm_tool("mlir-opt"), path.read_text()
    assert normal(through(saved, via=tool)) == normal(saved)
    generic = normal(saved, LOCATED)
    assert normal(through(generic), LOCATED) == normal(generic, LOCATED)
    for text, via in ((saved, tool), (generic, NO_TOOL)):
        fused = through(text, "fuse-fma{target=generic},fuse-rsqrt", via)
        assert ('"func.func"' in fused) == ('"func.func"' in text)
        before, after = normal(text), normal(fused)
        gained = [after.count(f'"{name}"') - before.count(f'"{name}"') for name in FUSED_OPS]
        assert gained == (GAINS[path.stem] if path.parent.name == "producers" else [0, 0, 0])


@pytest.mark.parametrize("name", GAINS)
def test_producers_files_need_no_other_program(name):
    text = (ROOT / f"tests/data/producers/{name}.mlir").read_text()
    fused = through(text, "fuse-fma{target=generic},fuse-rsqrt")
    found = [re.compile(rf"{re.escape(op)}\b").findall for op in FUSED_OPS]
    assert [len(find(fused)) - len(find(text)) for find in found] == GAINS[name]


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ("%a, %b = vector.transpose %v, [0] : vector<2xf32> to vector<2xf32>", "do not match"),
        ("vector.transpose %v, [0] : vector<2xf32> into vector<2xf32>", "'to'"),
        ("memref.global @g : f32", "a memref type expected"),
        ("memref.global @g : memref<2xf32> = dense<[1.0, 2.0, 3.0]>", "hape"),
    ],
)
def test_faults_in_upstream_syntax_have_a_place(op, message, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("XDSL_MLIR_OPT", raising=False)
    with pytest.raises(InputError, match=rf"in.mlir:[23]:\d+: error: .*{message}"):
        read(f"func.func @f(%v: vector<2xf32>) {{\n{op}\nreturn\n}}", via=None)


@pytest.mark.parametrize(
    "name", ["producers/nbody_affine", "reading/func_attrs", "reading/upstream_syntax"]
)
def test_custom_syntax_printed_as_generic_is_the_same_module(name):
    text = (ROOT / f"tests/data/{name}.mlir").read_text()
    assert normal(through(text, generic=True)) == normal(text)


@pytest.mark.parametrize("type_", FLOAT_BITS)
def test_random_bit_patterns_survive_cse(type_):
    rng, bits = random.Random(type_), FLOAT_BITS[type_]
    exponent_ones = ((1 << bits // 2) - 1) << (bits - bits // 2)
    patterns = {rng.getrandbits(bits) | rng.choice([0, exponent_ones]) for _ in range(40)}
    constants = [f"0x{p:X} : {type_}" for p in patterns]
    constants += [f"dense<0x{p:X}> : vector<3x{type_}>" for p in patterns]
    constants += [f"dense<[0x{p:X}, 0x0]> : tensor<2x{type_}>" for p in patterns]
    text = "".join(
        f'%c{i} = arith.constant {c}\n"use.it"(%c{i}) : ({c.split(" : ")[1]}) -> ()\n'
        for i, c in enumerate(constants)
    )
    for options in ({}, {"generic": True}):
        output = through(text, "cse", **options)
        assert all(constant in output for constant in constants)


def test_passes_see_the_value_of_a_hex_element():
    module = read("%c = arith.constant dense<[0xFF800000, 0x4996B438]> : vector<2xf32>").module
    data = module.body.block.first_op.value.data.data
    assert struct.unpack("<2f", data) == (float("-inf"), 1234567.0)


def test_a_splat_is_never_expanded():
    type_ = "tensor<100000x100000xf32>"
    text = f"""func.func @f(%a: {type_}) -> {type_} {{
      %k = arith.constant dense<0x40000000> : {type_}
      %p = arith.mulf %a, %k : {type_}
      %r = arith.subf %a, %p : {type_}
      return %r : {type_}
    }}"""
    through(text)
    tracemalloc.start()
    output = through(text, "fuse-fma")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert f"dense<-2.000000e+00> : {type_}" in output
    assert peak < 20_000_000


@pytest.mark.parametrize(
    "attribute",
    [
        '"text" : i32',
        '"\\C3\\A9\\FF"',
        "#complex.number<:f64 1.0, 2.0> : complex<f64>",
        "#some.link<http://host/path>",
        "#llvm.linkage<unheard_of>",
        "distinct[0]<42 : i32>",
        "affine_map<(d0)[s0] -> (d0 * s0, d0 floordiv 1, d0 mod s0)>",
        "affine_set<(d0) : (d0 >= 0, d0 <= 9)>",
        'dense<["a", "b"]> : tensor<2x!some.string>',
        "dense<(0x7F800000, 1.0)> : tensor<complex<f32>>",
        "dense<1.0e39> : tensor<2xf32>",
        "dense<> : tensor<0xf32>",
        'dense<"0x010000"> : tensor<4xi24>',
        "memref<4xf32, #some.layout<1>, 3>",
        "0.1 : f128",
    ],
)
def test_an_attribute_keeps_its_spelling_when_its_op_is_rewritten(attribute):
    text = f"""func.func @f(%a: f32) -> f32 {{
      %p = arith.mulf %a, %a : f32
      %r = arith.addf %p, %a {{kept = {attribute}}} : f32
      return %r : f32
    }}"""
    assert f"math.fma %a, %a, %a {{kept = {attribute}}} : f32" in through(text, "fuse-fma")


def test_a_resource_keeps_its_key_and_blob_in_every_parse():
    text = (ROOT / "tests/data/producers/torch_layernorm_dense_resource.mlir").read_text()
    for output in (through(text), through(text, "fuse-fma")):
        assert "dense_resource<w>" in output and 'w: "0x040000000000803F' in output


def test_an_op_with_an_unknown_property_is_opaque_and_fusion_works_inside_it():
    text = """"func.func"() <{function_type = (f32) -> f32, no_inline, sym_name = "f"}> ({
    ^bb0(%a: f32):
      %p = "arith.mulf"(%a, %a) : (f32, f32) -> f32
      %r = "arith.addf"(%p, %a) : (f32, f32) -> f32
      "func.return"(%r) : (f32) -> ()
    }) : () -> ()"""
    output = through(text, "fuse-fma")
    assert "no_inline" in output and '%r = "math.fma"(%a, %a, %a)' in output


def test_names_stay_apart_when_a_pass_moves_or_merges_values():
    loop = """scf.for %i = %n to %n step %n {
        %0 = arith.OP %a, %a : f32
        "use.it"(%0) : (f32) -> ()
      }"""
    body = "\n".join(loop.replace("OP", name) for name in ("addf", "mulf", "addf"))
    output = through(f"func.func @f(%a: f32, %n: index) {{\n{body}\nreturn\n}}", "licm,cse")
    uses = [op for op in walk(read(output).module) if op_name(op) == "use.it"]
    assert [use.operands[0].op.name for use in uses] == ["arith.addf", "arith.mulf", "arith.addf"]


def test_a_respelled_op_keeps_attributes_and_argument_locations():
    text = """func.func @f(%a: f32 {x.y} loc("a.c":1:2)) -> i1 attributes {fma.precise} {
      %r = "arith.cmpf"(%a, %a) <{predicate = 4 : i64}> {tag, fma.precise} : (f32, f32) -> i1
      return %r : i1
    }"""
    output = through(text, "lower-fma")
    assert "{tag}" in output and "{x.y}" in output and 'loc("a.c":1:2)' in output
    assert "fma.precise" not in output


LINALG = """func.func @f(%w: tensor<2x2xf16>, %c: tensor<2x2xf32>) {
  %r = linalg.matmul ins(%w, %w : tensor<2x2xf16>, tensor<2x2xf16>)
    outs(%c : tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}"""


def test_a_body_that_xdsl_guesses_wrong_is_neither_verified_nor_printed():
    assert "linalg.matmul ins(%w, %w" in through(LINALG, "fuse-fma")
    with pytest.raises(InputError, match="cannot run"):
        read(LINALG).in_generic_form(NO_TOOL)
    generic = read(LINALG).in_generic_form(llvm_tool("mlir-opt")).decode()
    assert generic == normal(LINALG)


@pytest.mark.slow
def test_the_fast_path_builds_the_same_ir():
    flags = ("", "contract", "fast", "nnan,nsz", "none")
    texts = [random_program(seed, flags=flags) for seed in range(20)]
    texts += [text.replace("vector<4xf64>", "f32") for text in texts if "shuffle" not in text]
    texts = [re.sub(r"dense<(\S+)> : f32", r"\1 : f32", text) for text in texts]
    texts += [through(text, generic=True) for text in texts]
    for text in texts:
        parsers = [RecordingParser(context(), text, fast=fast) for fast in (True, False)]
        fast, slow = (parser.parse_module() for parser in parsers)
        assert fast.is_structurally_equivalent(slow)
        records = [[(op.offset, op.pieces) for op in p.layout.ops.values()] for p in parsers]
        assert records[0] == records[1]
        assert str(fast) == str(slow)


def test_the_fast_printer_prints_what_xdsl_does():
    for seed in range(20):
        module = parse(random_program(seed, flags=("", "contract", "fast", "nsz,nnan")))
        assert FaithfulPrinter(Layout(), module).document() == str(module) + "\n"


@pytest.mark.parametrize(
    ("body", "place", "message"),
    [
        ('%r = "arith.negf"(%n) : (i32) -> i32', "2:6", "needs floating-point operands"),
        ('%r = "arith.addf"(%a, %n) : (f32, i32) -> f32', "2:6", "operands of one type"),
        ('%r = "math.fma"(%a, %a) <{x}> : (f32, f32) -> f32', "2:6", "takes 3 operands"),
        ('%r = "llvm.intr.fmuladd"(%a, %a) : (f32, f32) -> f32', "2:6", "takes 3 operands"),
        ('"llvm.fneg"(%a) : (f32) -> ()', "2:1", "gives one result"),
        ('%r = "llvm.fadd"(%a, %n) : (f32, i32) -> f32', "2:6", "operands of one type"),
        ('%r = "llvm.fmul"(%a, %a) <{x}> : (f32, f32) -> f64', "2:6", "must give f32"),
        ('%r = "arith.extf"(%a) : (f32) -> f16', "2:6", "cannot give f16 from f32"),
        ("%r = arith.negf %r : f32", "2:6", "does not dominate"),
        ("%r = arith.negf %z : f32", "2:17", "undefined value %z"),
        ("%r = arith.negf %a : f32 loc(#gone)", "2:26", "undefined location alias"),
        ("%r = arith.negf %a {fma.precize} : f32", "2:6", "did you mean 'fma.precise'"),
        ("func.call @gone() : () -> ()", "2:1", "@gone, which is not defined"),
        ('"some.op"() {a = "' + "open " * 40, "2:18", "string is not closed"),
        ('"some.op"() {a = ' + "[" * 9999, "2:", "deeper than the limit"),
        (
            "cf.cond_br %t, ^a, ^b\n^a:\n%x = arith.negf %a : f32\ncf.br ^b\n"
            "^b:\n%y = arith.negf %x : f32",
            "7:6",
            "does not dominate",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_the_place_and_the_cause(body, place, message):
    with pytest.raises(InputError, match=f"^in.mlir:{place}.* error: .*{message}"):
        read(f"func.func @f(%a: f32, %n: i32, %t: i1) {{\n{body}\nreturn\n}}")


@pytest.mark.sampled(3)
@pytest.mark.parametrize("name", ["fortran_hlfir_generic", "torch_layernorm_dense_resource"])
def test_damaged_files_give_a_result_or_a_clean_error(name):
    text, rng = (ROOT / f"tests/data/producers/{name}.mlir").read_text(), random.Random(name)
    errors = 0
    for _ in range(40):
        cut = rng.randrange(len(text))
        rest = rng.choice(
            ["", text[cut + rng.randrange(9) :], rng.choice('<>{}%"#:0') + text[cut:]]
        )
        try:
            through(text[:cut] + rest, "fuse-fma")
        except InputError as error:
            assert re.match(r"in\.mlir:\d+:\d+: error: ", str(error))
            errors += 1
    assert errors > 10
