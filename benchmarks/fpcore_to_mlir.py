"""Translate the loop-free FPCore benchmarks of FPBench or Herbie into a corpus of MLIR.

Equal subexpressions are shared and constant ones folded. Benchmarks with loops, arrays, calls or
mixed precision are left out.
"""

import argparse
import math
import operator
import re
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias

from toolchain import run

Form: TypeAlias = Any
"""An atom, or a list of forms."""

TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|;[^\n]*|[()\[\]]|[^\s()\[\]";]+')
BINARY = {
    **{"+": "arith.addf", "-": "arith.subf", "*": "arith.mulf", "/": "arith.divf"},
    **{"fmax": "arith.maxnumf", "fmin": "arith.minnumf", "pow": "math.powf"},
    **{"atan2": "math.atan2", "copysign": "math.copysign"},
}
SAME_NAME = "sqrt sin cos tan atan exp exp2 log log2 log10 log1p expm1 tanh floor ceil erf"
UNARY = {"fabs": "math.absf", "-": "arith.negf"} | {n: f"math.{n}" for n in SAME_NAME.split()}
COMPARE = {"<": "olt", ">": "ogt", "<=": "ole", ">=": "oge", "==": "oeq", "!=": "une"}
FOLD: dict[str, Callable[..., float]] = {
    **{"arith.addf": operator.add, "arith.subf": operator.sub, "arith.mulf": operator.mul},
    "arith.divf": operator.truediv,
    "arith.negf": operator.neg,
    "math.sqrt": math.sqrt,
}
NAMED = {"PI": math.pi, "E": math.e}
TYPES = {"binary64": "f64", "binary32": "f32"}
FLAGS = "fastmath<contract>"


def read_forms(text: str) -> list[Form]:
    stack: list[list[Form]] = [[]]
    for token in TOKEN.findall(text):
        if token in ("(", "["):
            stack.append([])
        elif token in (")", "]"):
            done = stack.pop()
            stack[-1].append(done)
        elif not token.startswith(";"):
            stack[-1].append(token)
    return stack[0]


class Function:
    def __init__(self, type_: str) -> None:
        self.type = type_
        self.names: dict[str, str] = {}
        """Each op's result, by the op's text."""
        self.constants: dict[str, float] = {}

    def emit(self, text: str) -> str:
        return self.names.setdefault(text, f"%{len(self.names)}")

    def constant(self, value: float) -> str:
        if self.type == "f32":
            value = struct.unpack("f", struct.pack("f", value))[0]
        name = self.emit(f"arith.constant {value:.17e} : {self.type}")
        self.constants[name] = value
        return name

    def apply(self, op: str, *operands: str) -> str:
        if op in FOLD and all(operand in self.constants for operand in operands):
            return self.constant(FOLD[op](*(self.constants[operand] for operand in operands)))
        swapped = f"{op} {', '.join(reversed(operands))} {FLAGS} : {self.type}"
        if op in ("arith.addf", "arith.mulf") and swapped in self.names:
            return self.names[swapped]
        return self.emit(f"{op} {', '.join(operands)} {FLAGS} : {self.type}")

    def value(self, form: Form, scope: dict[str, str]) -> str:
        if isinstance(form, str):
            return scope.get(form) or self.constant(NAMED.get(form) or float(Fraction(form)))
        head, *rest = form
        if head in ("let", "let*"):
            inner = dict(scope)
            for name, bound in rest[0]:
                inner[name] = self.value(bound, inner if head == "let*" else scope)
            return self.value(rest[1], inner)
        if head not in (*BINARY, *UNARY, *COMPARE, "if", "and", "or"):
            raise ValueError(head)
        return self.call(head, [self.value(argument, scope) for argument in rest])

    def call(self, head: str, arguments: list[str]) -> str:
        listed = ", ".join(arguments)
        if head == "if":
            return self.emit(f"arith.select {listed} : {self.type}")
        if head in ("and", "or") and len(arguments) == 2:
            return self.emit(f"arith.{head}i {listed} : i1")
        if head in COMPARE and len(arguments) == 2:
            return self.emit(f"arith.cmpf {COMPARE[head]}, {listed} : {self.type}")
        if head == "pow" and self.constants.get(arguments[1]) == 2:
            return self.apply("arith.mulf", arguments[0], arguments[0])
        if head in UNARY and len(arguments) == 1:
            return self.apply(UNARY[head], *arguments)
        op, (result, *others) = BINARY[head], arguments
        for argument in others:
            result = self.apply(op, result, argument)
        return result


def translate(core: Form, index: int) -> str:
    parameters, *rest = core[2:] if isinstance(core[1], str) else core[1:]
    properties = dict(zip(rest[:-1:2], rest[1:-1:2], strict=False))
    function = Function(type_ := TYPES[properties.get(":precision", "binary64")])
    name = re.sub(r"\W+", "_", properties.get(":name", ""), flags=re.ASCII).strip("_")[:40].lower()
    result = function.value(rest[-1], {each: f"%arg{i}" for i, each in enumerate(parameters)})
    signature = ", ".join(f"%arg{i}: {type_}" for i in range(len(parameters)))
    body = "".join(f"  {value} = {text}\n" for text, value in function.names.items())
    ending = f"  return {result} : {type_}\n}}\n"
    return f"func.func @k{index}_{name}({signature}) -> {type_} {{\n{body}{ending}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a folder of *.fpcore, searched recursively")
    parser.add_argument("corpus", type=Path, help="the folder to write")
    args = parser.parse_args()
    sys.setrecursionlimit(50_000)
    args.corpus.mkdir(parents=True, exist_ok=True)
    count = 0
    for path in sorted(args.source.rglob("*.fpcore")):
        functions = []
        for core in read_forms(path.read_text(encoding="utf-8")):
            with suppress(ValueError, KeyError, TypeError, ArithmeticError):
                functions.append(translate(core, count))
                count += 1
        if functions:
            stem = "-".join(path.relative_to(args.source).with_suffix("").parts)
            text = run("mlir-opt-22", "--canonicalize", "--cse", text="\n".join(functions))
            (args.corpus / f"{stem}.mlir").write_text(text, encoding="utf-8")
    print(count, "functions")


if __name__ == "__main__":
    main()
