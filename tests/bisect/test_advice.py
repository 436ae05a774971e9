"""The advice of `fma-bisect`, tried on the compilers."""

import subprocess

import pytest

from fma_tools.bisect import advice
from fma_tools.keep.lists import Place
from support import installed, llvm

IN_C = "double f(double a, double b) {{\n{}\n}}"
PRAGMA = IN_C.format("#pragma STDC FP_CONTRACT OFF\nreturn a * a + b;")
VOLATILE = IN_C.format("volatile double p = a * a; return p + b;")


@pytest.mark.parametrize(
    ("compiler", "flags", "text", "is_fused"),
    [
        ("clang", "-xc", PRAGMA, False),
        ("clang", "-xc++", PRAGMA, False),
        ("clang", "-xc -ffp-contract=fast", PRAGMA, True),
        ("clang", "-xc -ffast-math", VOLATILE, False),
        ("flang", "-ffree-form", "subroutine f(a, b)\na = (a * a) + b\nend", True),
        ("flang", "-ffree-form", "subroutine f(a, b)\nvolatile p\np = a*a\na = p + b\nend", False),
    ],
)
def test_the_advice_is_true(compiler, flags, text, is_fused):
    target = ["-O2", "--target=x86_64-linux-gnu", "-march=znver3"]
    assembly = llvm(compiler, *target, *flags.split(), "-S", "-", "-o", "-", text=text + "\n")
    assert ("vfmadd" in assembly) == is_fused


def test_there_is_advice_for_any_source():
    sites = [Place(name, 1) for name in ("a.c", "b.hpp", "a.F90", "a.ll", "model.py")]
    assert len(list(advice.advice(sites))) == 4


@pytest.mark.parametrize(
    ("held", "is_fused"), [("a = p + c*d", True), ("q = c*d; a = p + q", False)]
)
def test_fortran_needs_a_volatile_for_each_product(held, is_fused):
    text = f"subroutine f(a, b, c, d)\nvolatile p, q\np = a*b\n{held}\nend\n"
    argv = [installed("gfortran"), "-O2", "-mfma", "-xf95", "-ffree-form", "-S", "-o", "-", "-"]
    assert ("vfmadd" in subprocess.check_output(argv, input=text, text=True)) == is_fused
