"""A remark's advice leads to a rewrite when it is followed to the letter."""

import re

import pytest

from fma_tools import transform
from support import llvm

FAST = "fastmath<contract>"
PRODUCT = "%p = arith.mulf %a, %b : f32\n"
ADD = "%r = arith.addf %p, %c : f32\n"
TEMP = "!stencil.temp<?xf32>"
TENSOR, BUFFER = "tensor<4x4xf32>", "memref<4x4xf32>"
DIFFERENCE = PRODUCT + "%q = arith.mulf %c, %c : f32\n%r = arith.subf %p, %q : f32\n"
COMPARED = "%t = arith.cmpf olt, %r, %a : f32\n"


def function(body, type_="f32", attributes=""):
    arguments = ", ".join(f"%{name}: {type_}" for name in "abc")
    result = "%r" if "%r =" in body else "%a"
    return (
        f"func.func @f({arguments}) -> {type_} {attributes} {{\n{body}\nreturn {result} : {type_}}}"
    )


def named(op, result, *ins, type_=TENSOR):
    text = f"linalg.{op} ins({', '.join(ins)} : {type_}, {type_}) outs(%c : {type_})"
    return f"{result} = {text} -> {type_}\n" if type_ == TENSOR else f"{text}\n"


def generic(op, result, *ins, iterator="parallel"):
    maps = ", ".join(["affine_map<(i, j) -> (i, j)>"] * 3)
    return f"""{result} = linalg.generic
        {{indexing_maps = [{maps}], iterator_types = ["parallel", "{iterator}"]}}
        ins({", ".join(ins)} : {TENSOR}, {TENSOR}) outs(%c : {TENSOR}) {{
      ^body(%x: f32, %y: f32, %z: f32):
        %v = arith.{op} %x, %y : f32
        linalg.yield %v : f32
      }} -> {TENSOR}\n"""


def mapped(op, result, *ins):
    operands = f"ins({', '.join(ins)} : {TENSOR}, {TENSOR}) outs(%c : {TENSOR})"
    return f"{result} = linalg.map {{ arith.{op} }} {operands}\n"


def stencil(op, result, source):
    return f"""{result} = stencil.apply(%u = {source} : {TEMP}, %w = %b : {TEMP}) -> ({TEMP}) {{
        %x = stencil.access %u[0] : {TEMP}
        %y = stencil.access %w[0] : {TEMP}
        %v = arith.{op} %x, %y : f32
        stencil.return %v : f32
      }}\n"""


CASES = {
    "flags": (function(PRODUCT.replace(":", f"{FAST} :") + ADD), ""),
    "type": (function(PRODUCT + ADD), "types=f64"),
    "other use": (function(PRODUCT + ADD + "%s = math.exp %p : f32"), ""),
    "shared": (function(PRODUCT + ADD + "%s = arith.addf %p, %a : f32"), "uses=single"),
    "guard": (function(DIFFERENCE + "%s = math.sqrt %r : f32"), ""),
    "products": (function(DIFFERENCE), "guard=products"),
    "decision": (function(PRODUCT + ADD + COMPARED), "guard=decisions"),
    "decision and orientation": (function(DIFFERENCE + COMPARED), "guard=decisions"),
    "no gain": (function(PRODUCT + ADD), "when=faster"),
    "no native FMA": (function((PRODUCT + ADD).replace("f32", "f16"), "f16"), "target=haswell"),
    "varith add": (function(PRODUCT + "%r = varith.add %c, %a, %p : f32"), ""),
    "varith mul": (function("%p = varith.mul %a, %b, %c : f32\n" + ADD), ""),
    "varith both": (function("%p = varith.mul %a, %b : f32 %r = varith.add %p, %c : f32"), ""),
    "varith with flags": (
        function(PRODUCT.replace(":", f"{FAST} :") + "%r = varith.add %p, %c, %a : f32"),
        "",
    ),
    "stencils": (function(stencil("mulf", "%p", "%a") + stencil("addf", "%r", "%p"), TEMP), ""),
    "matmul": (function(named("matmul", "%r", "%a", "%b"), TENSOR), ""),
    "matmul on buffers": (function(named("matmul", "", "%a", "%b", type_=BUFFER), BUFFER), ""),
    **{
        f"{first.__name__} into {second.__name__}": (
            function(
                first("mul" if first is named else "mulf", "%p", "%a", "%b")
                + second("add" if second is named else "addf", "%r", "%p", "%c"),
                TENSOR,
            ),
            "",
        )
        for first in (named, generic, mapped)
        for second in (named, generic, mapped)
    },
}


@pytest.mark.parametrize("name", CASES)
def test_following_the_advice_fuses(name):
    text, option = CASES[name]
    if "linalg.map" in text:
        text = llvm("mlir-opt", "--mlir-print-op-generic", text=text)
    output, (remark, *_) = transform(text, f"fuse-fma{{{option}}}" if option else "fuse-fma")
    assert "math.fma" not in output
    advice = remark["message"].partition("; ")[2]
    options = dict(each.split("=") for each in [*option.split(), *re.findall(r"\w+=\w+", advice)])
    if added := re.search(r"add (\w+) to (\w+)=", advice):
        options[added[2]] += f",{added[1]}"
    if flags := re.findall(r"--[\w-]+", advice):
        text = llvm("mlir-opt", *flags, text=text)
    passes = re.findall(r"run ([\w-]+) first", advice)
    settings = " ".join(map("=".join, options.items()))
    passes.append(f"fuse-fma{{{settings}}}" if settings else "fuse-fma")
    assert "math.fma" in transform(text, ",".join(passes))[0], advice


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("fuse-rsqrt", "%s = math.sqrt %a : f32 %r = arith.divf %b, %s : f32"),
        ("fuse-rsqrt", "%k = arith.constant -0.5 : f32 %r = math.powf %a, %k : f32"),
        ("unfuse-fma", "%r = math.fma %a, %b, %c fastmath<nnan> : f32"),
        ("reassociate-fma", DIFFERENCE.replace("%r =", "%d =") + "%r = arith.addf %d, %c : f32"),
        (
            "reassociate-fma",
            "%k = arith.constant 1.0 : f32 %s = arith.addf %a, %k : f32"
            " %r = arith.mulf %s, %b : f32",
        ),
    ],
)
def test_the_flags_that_the_other_passes_name_are_enough(name, body):
    _, (remark, *_) = transform(function(body), name)
    option = re.search(r"assume=[\w,]+", remark["message"])[0]
    assert any(each["applied"] for each in transform(function(body), f"{name}{{{option}}}")[1])


@pytest.mark.parametrize(
    ("name", "body", "edit"),
    [
        ("precise", PRODUCT + ADD.replace(":", "{fma.precise} :"), ("{fma.precise}", "")),
        (
            "rival",
            DIFFERENCE,
            ("%r = arith.subf %p,", "%f = fma.fence %p : f32 %r = arith.subf %f,"),
        ),
        (
            "reduction",
            """%i = arith.constant 1 : index %n = arith.constant 9 : index
            %r = scf.for %j = %i to %n step %i iter_args(%s = %c) -> (f32) {
              %p = arith.mulf %a, %b fastmath<contract> : f32
              %t = arith.addf %s, %p fastmath<reassoc,contract> : f32
              scf.yield %t : f32
            }""",
            ("reassoc,", ""),
        ),
    ],
)
def test_the_edit_that_a_remark_asks_for_fuses_its_product(name, body, edit):
    refusal = next(each for each in transform(function(body))[1] if each["reason"] == name)
    applied = [each for each in transform(function(body.replace(*edit)))[1] if each["applied"]]
    assert [each["partner"]["line"] for each in applied] == [refusal["partner"]["line"]]
