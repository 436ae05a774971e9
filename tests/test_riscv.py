"""Assembly from `convert-fma-to-riscv`, run by the definitions in the RISC-V manual."""

import re
from itertools import product

import pytest

from support import command, llvm

PIPELINE = (
    "fuse-rsqrt,convert-fma-to-riscv,convert-func-to-riscv-func,convert-arith-to-riscv,"
    "reconcile-unrealized-casts,riscv-allocate-registers,canonicalize,riscv-lower-parallel-mov"
)
INSTRUCTIONS = {
    "fmadd": lambda a, b, c: a * b + c,
    "fmsub": lambda a, b, c: a * b - c,
    "fnmsub": lambda a, b, c: -(a * b) + c,
    "fnmadd": lambda a, b, c: -(a * b) - c,
    "fsqrt": lambda a: a**0.5,
    "fdiv": lambda a, b: a / b,
    "fsgnjn": lambda a, _: -a,
    **dict.fromkeys(("fmv", "fcvt", "li", "mv"), float),
}
SIGNS = list(product([1, -1], repeat=3))


def function(name, type_, body):
    arguments = ", ".join(f"%{argument}: T" for argument in "abc")
    return f"func.func @{name}({arguments}) -> T {{\n{body}\nreturn %r : T\n}}\n".replace(
        "T", type_
    )


def signed_fmas(type_):
    functions = []
    for index, signs in enumerate(SIGNS):
        negations = "".join(
            f"%n{v} = arith.negf %{v} : T\n" for v, s in zip("abc", signs, strict=False) if s < 0
        )
        operands = ", ".join(
            f"%n{v}" if s < 0 else f"%{v}" for v, s in zip("abc", signs, strict=False)
        )
        functions.append(function(f"f{index}", type_, f"{negations}%r = math.fma {operands} : T"))
    return "".join(functions)


def bodies(assembly):
    """Each function's instructions, as mnemonic and operands."""
    texts = re.findall(r"^f\d*:.*?\n(.*?)^\s+ret", assembly, re.MULTILINE | re.DOTALL)
    lines = (re.findall(r"^\s+([a-z][\w.]*)\s+(.*)", text, re.MULTILINE) for text in texts)
    return [[(name, rest.split(", ")) for name, rest in body] for body in lines]


def compiled(text):
    done = command("fma-opt", "-p", PIPELINE, "-t", "riscv-asm", text=text)
    assert done.returncode == 0, done.stderr
    return bodies(done.stdout)


def execute(body, suffix, *arguments):
    registers = {"zero": 0, **{f"fa{i}": value for i, value in enumerate(arguments)}}
    for name, (target, *sources) in body:
        operation, *suffixes = name.split(".")
        assert suffixes[:1] in ([], [suffix])
        registers[target] = INSTRUCTIONS[operation](*(registers.get(s, s) for s in sources))
    return registers["fa0"]


@pytest.mark.parametrize(("type_", "suffix"), [("f32", "s"), ("f64", "d")])
def test_every_sign_costs_nothing_and_gives_the_right_value(type_, suffix):
    for (a, b, c), body in zip(SIGNS, compiled(signed_fmas(type_)), strict=True):
        assert execute(body, suffix, 2.0, 3.0, 100.0) == a * 2 * b * 3 + c * 100
        assert len([name for name, _ in body if not name.startswith("fmv")]) == 1


def test_llvm_picks_the_same_instructions():
    text = signed_fmas("f64")
    code = llvm(
        "mlir-translate", "--mlir-to-llvmir", text=llvm("mlir-opt", "--convert-to-llvm", text=text)
    )
    theirs = bodies(llvm("llc", "-mtriple=riscv32", "-mattr=+d", "-target-abi=ilp32d", text=code))
    for ours, (last,) in zip(compiled(text), theirs, strict=True):
        assert last[0] in [name for name, _ in ours]


@pytest.mark.parametrize(("type_", "suffix"), [("f32", "s"), ("f64", "d")])
def test_a_negative_reciprocal_root(type_, suffix):
    body = "%k = arith.constant -1.0 : T\n%s = math.sqrt %a : T\n%r = arith.divf %k, %s : T"
    (code,) = compiled(function("f", type_, body))
    assert execute(code, suffix, 16.0, 0.0, 0.0) == -0.25


def test_a_negative_zero_addend_keeps_its_sign():
    body = "%k = arith.constant -0.0 : T\n%r = math.fma %a, %b, %k : T"
    (code,) = compiled(function("f", "f64", body))
    assert str(execute(code, "d", -1.0, 0.0, 0.0)) == "-0.0"
