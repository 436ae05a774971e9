"""What `fma-cc` finds in optimised IR before the passes run: copies, and products to move."""

import re

import pytest

from fma_dialect.vocabulary import Kind, kind_of
from fma_passes import FuseFmaPass
from fma_tools.cc.complex_products import scalar_complex_products
from fma_tools.cc.optimiser_record import OptimiserRecord
from fma_tools.cc.other_product import swap_products, waiting_for_the_other_product
from fma_tools.ir.llvm_ir.document import LlvmDocument
from fma_tools.pipeline.passes import run_pass
from fma_tools.text.source import Position, Source

STARTS = {"inner": 1, "outer": 5}


def inlined(callee, caller):
    """Return LLVM's remark on one inlined call."""
    return f"""--- !Passed
Pass:            inline
Args:
  - Callee:          {callee}
    DebugLoc:        {{ File: a.c, Line: {STARTS[callee]}, Column: 0 }}
  - Caller:          {caller}
...
"""


@pytest.mark.parametrize(
    ("calls", "surviving", "copies"),
    [
        ([], {"inner"}, 1),
        ([("inner", "main")], {"main"}, 1),
        ([("inner", "main")], {"main", "inner"}, 2),
        ([("inner", "outer"), ("outer", "main"), ("outer", "main")], {"main"}, 2),
        ([("inner", "outer"), ("outer", "main"), ("outer", "main")], {"main", "outer"}, 3),
        ([("inner", "main"), ("inner", "gone")], {"main"}, 2),
    ],
)
def test_each_inlined_call_and_a_surviving_body_is_a_copy(calls, surviving, copies):
    record = OptimiserRecord("".join(inlined(*call) for call in calls), surviving)
    assert record.copies_of(Position("src/a.c", STARTS["inner"])) == copies


@pytest.fixture
def loop(compiled):
    def loop(body):
        """Return the optimised IR of a scalar loop, which may carry `s` and `t`."""
        head = "double f(int n, double *x, double *y, double a, double b, double s, double t)"
        text = f"{head} {{ for (int i = 0; i < n; i++) {{ {body} }} return s / t; }}"
        return LlvmDocument(Source("a.ll", compiled(text, "-O1", "-g").read_text()))

    return loop


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("s = b * x[i] + a * s;", 1),
        ("s = a * s + b * x[i];", 0),
        ("s = a * s + x[i] * s;", 0),
        ("y[i] = a * x[i] + b * y[i];", 0),
    ],
)
def test_products_are_swapped_only_if_the_loop_waits_longer_for_the_second(body, count, loop):
    assert len(waiting_for_the_other_product(loop(body))) == count


DIFFERENCE = """\
define double @f(double %a, double %b, double %c, double %d) {
  %product = fmul double %c, %d
  %negated = fneg double %product
  %result = call double @llvm.fmuladd.f64(double %a, double %b, double %negated)
  ret double %result
}
"""


def test_a_swapped_fmuladd_that_no_pass_takes_is_written_back():
    document = LlvmDocument(Source("a.ll", DIFFERENCE))
    swap_products(document, [op for op in document.module.walk() if kind_of(op) is Kind.FMULADD])
    assert re.search(
        r"%result = call double @llvm.fmuladd.f64\(\S+ \S+ double %d,", document.text()
    )


def test_a_subtracted_product_keeps_its_sign_when_it_is_swapped():
    document = LlvmDocument(Source("a.ll", DIFFERENCE))
    swap_products(document, [op for op in document.module.walk() if kind_of(op) is Kind.FMULADD])
    run_pass(FuseFmaPass(guard="off"), document)
    code = dict(re.findall(r"(%\S+) = (.*)", document.text()))
    operands = [code.get(name, name) for name in re.findall(r"%[\w.]+", code["%result"])]
    assert operands == ["fneg double %c", "%d", "fmul double %a, %b"]


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("double re = x[i], im = y[i]; x[i] = re * a - im * b; y[i] = re * b + im * a;", 2),
        ("double re = s, im = t; s = re * a - im * b; t = re * b + im * a;", 0),
    ],
    ids=["independent", "recurrence"],
)
def test_a_complex_product_is_split_only_off_a_recurrence(body, count, loop):
    assert len(scalar_complex_products(loop(body))) == count
