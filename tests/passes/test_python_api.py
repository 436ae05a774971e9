"""The passes as a library, inside plain xDSL."""

import dataclasses

import pytest
from xdsl.dialects import arith
from xdsl.dialects.builtin import UnitAttr
from xdsl.passes import PassPipeline
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker
from xdsl.utils.arg_spec import parse_spec

import fma_passes
from fma_dialect import PRECISE
from fma_passes import FuseFmaPass, FuseRsqrtPass, Reason, ReassociateFmaPass, UnfuseFmaPass
from support import command, context, counts, parse

AXPY = """
func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %r = arith.addf %p, %c : f32
  return %r : f32
}"""
ESCAPING = AXPY.replace("-> f32", "-> (f32, f32)").replace("%r : f32", "%r, %p : f32, f32")


def first(module, name):
    return next(op for op in module.walk() if op.name == name)


def greedily(module, *patterns):
    applier = GreedyRewritePatternApplier(list(patterns), dce_enabled=False)
    return PatternRewriteWalker(applier).rewrite_module(module)


def test_every_public_name_loads():
    assert [getattr(fma_passes, name).__name__ for name in fma_passes.__all__] == fma_passes.__all__


def test_passes_are_frozen_and_run_in_a_pipeline():
    module = parse(AXPY)
    PassPipeline((FuseFmaPass(uses="single"), FuseRsqrtPass())).apply(context(), module)
    assert counts(module)["math.fma"] == 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        FuseFmaPass().uses = "any"


def test_plain_xdsl_opt_finds_the_passes():
    done = command("xdsl-opt", "-p", "cse,fuse-fma", text=AXPY)
    assert "%r = math.fma %a, %b, %c : f32" in done.stdout


def test_run_says_what_happened():
    module = parse(AXPY)
    outcome = FuseFmaPass().run(module)
    (remark,) = outcome.remarks
    assert outcome.changed and remark.applied and remark.replacement is first(module, "math.fma")
    outcome = FuseFmaPass().run(parse(ESCAPING))
    (remark,) = outcome.remarks
    assert not outcome.changed
    assert (remark.reason, remark.cause.name) == (Reason.OTHER_USE, "func.return")


def test_pattern_runs_under_the_greedy_rewriter():
    module = parse(AXPY)
    assert greedily(module, FuseFmaPass().pattern(module), FuseRsqrtPass().pattern(module))
    assert counts(module)["math.fma"] == 1
    assert greedily(module, UnfuseFmaPass().pattern(module))
    assert module.is_structurally_equivalent(parse(AXPY))


def add_a_use(module):
    mul = first(module, "arith.mulf")
    mul.parent.insert_op_after(arith.DivfOp(mul, mul), mul)


def opt_out(module):
    first(module, "func.func").attributes[PRECISE] = UnitAttr()


def change_the_operand(module):
    add = first(module, "arith.addf")
    add.operands[0] = add.operands[1]


@pytest.mark.parametrize("change", [add_a_use, opt_out, change_the_operand])
def test_a_pattern_sees_what_changed_after_it_was_made(change):
    module = parse(AXPY)
    pattern = FuseFmaPass().pattern(module)
    change(module)
    assert not greedily(module, pattern)


def read_the_root_again(module):
    sqrt = first(module, "math.sqrt")
    sqrt.parent.insert_op_after(arith.AddfOp(sqrt, sqrt), sqrt)


def swap_the_last_operands(module):
    last = first(module, "func.return").prev_op
    last.operands = list(last.operands)[::-1]


QUOTIENT = "%s = math.sqrt %a : f32\n%r = arith.divf %b, %s : f32"
LONG_SUM = """%p = arith.mulf %a, %b : f32
  %q = arith.mulf %b, %c : f32
  %s = arith.addf %p, %q : f32
  %r = arith.subf %s, %c : f32"""


@pytest.mark.parametrize(
    ("pass_", "body", "change"),
    [
        (FuseRsqrtPass, QUOTIENT, read_the_root_again),
        (FuseRsqrtPass, QUOTIENT, swap_the_last_operands),
        (FuseRsqrtPass, QUOTIENT, opt_out),
        (ReassociateFmaPass, LONG_SUM, opt_out),
        (UnfuseFmaPass, "%r = math.fma %a, %b, %c : f32", opt_out),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_so_does_every_other_pass(pass_, body, change):
    text = f"func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {{\n{body}\nreturn %r : f32\n}}"
    fresh, stale = parse(text), parse(text)
    assert greedily(fresh, pass_(assume="fast").pattern(fresh))
    pattern = pass_(assume="fast").pattern(stale)
    change(stale)
    assert not greedily(stale, pattern)


def test_schedule_space_lists_one_setting_for_each_result():
    assert FuseFmaPass.schedule_space(context(), parse(AXPY)) == (FuseFmaPass(),)
    assert FuseFmaPass.schedule_space(context(), parse(ESCAPING)) == (FuseFmaPass(uses="any"),)
    assert UnfuseFmaPass.schedule_space(context(), parse(AXPY)) == ()


@pytest.mark.parametrize(
    ("option", "listed"),
    [
        ("uses=some", "all, single, any"),
        ("uses=3", "all, single, any"),
        ("types=f32,i8", "bf16, f16, f32"),
        ("assume=contarct", "contract"),
        ("assume=auto,nsz", "alone"),
        ("contractions=yes", "true or false"),
        ("limit=-1", "0 or more"),
        ("use=all", "assume, types, uses"),
    ],
)
def test_a_wrong_option_lists_the_right_ones(option, listed):
    with pytest.raises(ValueError, match=listed):
        FuseFmaPass.from_spec(parse_spec(f"fuse-fma{{{option}}}"))


def test_options_survive_their_own_spelling():
    setting = FuseFmaPass(uses="any", types=("f32", "f64"), assume="none", limit=3)
    assert FuseFmaPass.from_spec(parse_spec(str(setting))) == setting


def test_a_chain_of_3001_negations_leaves_one():
    chain = "".join(f"%n{i + 1} = arith.negf %n{i} : f32\n" for i in range(3001))
    text = AXPY.replace("%p = ", "%n0 = ").replace("%r = ", chain + "%r = ").replace("%p", "%n3001")
    module = parse(text)
    FuseFmaPass().run(module)
    assert [counts(module)[name] for name in ("math.fma", "arith.negf", "arith.mulf")] == [1, 1, 0]


def test_deeply_nested_branch_cycles_still_keep_a_multiply_out():
    blocks = "".join(f"^b{i}:\ncf.cond_br %t, ^b{max(i - 1, 0)}, ^b{i + 1}\n" for i in range(40))
    module = parse(f"""func.func @f(%a: f32, %t: i1) {{
        cf.br ^b0
        {blocks}^b40:
        %p = arith.mulf %a, %a : f32
        cf.br ^last
        ^last:
        %r = arith.addf %p, %a : f32
        cf.cond_br %t, ^last, ^b39
    }}""")
    assert [remark.reason for remark in FuseFmaPass().run(module).remarks] == [Reason.LOOP]


def test_a_cycle_in_a_graph_region_ends():
    module = parse("""
        %n = arith.negf %n : f32
        %p = arith.mulf %n, %n : f32
        %r = arith.subf %p, %n : f32""")
    assert FuseFmaPass().run(module).changed
