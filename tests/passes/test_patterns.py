"""The passes run under xDSL's greedy rewriter, alone and beside other people's patterns."""

import random
import re
from dataclasses import dataclass

import pytest
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriterListener,
    PatternRewriteWalker,
    RewritePattern,
)

from fma_dialect.ir import op_name, unregistered_class
from fma_passes import FuseFmaPass, FuseRsqrtPass, ReassociateFmaPass
from fma_passes.universe import UNIVERSE
from support import context, counts, is_enough, parse, seeds
from support.programs import VECTOR, exact_results, random_program


def function(body, results="%r"):
    types = ", ".join(["f32"] * len(results.split(",")))
    signature = f"@f(%a: f32, %b: f32, %c: f32, %d: f32) -> ({types})"
    return parse(f"func.func {signature} {{\n{body}\nreturn {results} : {types}\n}}")


def names(module):
    return [op_name(op) for op in module.walk()][2:-1]


def greedily(module, *patterns, dce=False, **options):
    applier = GreedyRewritePatternApplier(list(patterns), dce_enabled=dce)
    changed = PatternRewriteWalker(applier, **options).rewrite_module(module)
    module.verify()
    return changed


@dataclass
class Replace(RewritePattern):
    """Replaces each op of one name by the ops that `build` makes of its operands."""

    name: str
    build: object

    def match_and_rewrite(self, op, rewriter):
        if op_name(op) == self.name:
            rewriter.replace(op, self.build(*op.operands))


def opaque_fma(*operands):
    return unregistered_class("dsl.fma").create(operands=operands, result_types=[operands[0].type])


AXPY = "%p = arith.mulf %a, %b : f32\n%r = arith.addf %p, %c : f32"
LOWER_FMAS = Replace("math.fma", opaque_fma)
ERASE_PROBES = Replace("dsl.probe", lambda value: [])

WORK_FOR_EVERY_PASS = """
func.func @f(%a: f32, %b: f32, %v: vector<4xf32>) -> (f32, f32, f32, vector<4xf32>) {
  %one = arith.constant 1.0 : f32
  %p = arith.mulf %a, %b fastmath<fast> : f32
  %q = arith.mulf %b, %b fastmath<fast> : f32
  %s = arith.addf %p, %q fastmath<fast> : f32
  %t = arith.addf %s, %a fastmath<fast> : f32
  %root = math.sqrt %a fastmath<fast> : f32
  %inverse = arith.divf %one, %root fastmath<fast> : f32
  %m = arith.mulf %a, %a : f32
  %kept = arith.addf %m, %b {fma.precise} : f32
  %x = math.fma %a, %b, %kept fastmath<fast> : f32
  %w = math.fma %v, %v, %v fastmath<fast> : vector<4xf32>
  return %t, %inverse, %x, %w : f32, f32, f32, vector<4xf32>
}"""


@pytest.mark.parametrize("name", UNIVERSE.all_passes)
def test_every_pass_makes_all_its_changes_under_the_greedy_rewriter(name, monkeypatch):
    pass_, module = UNIVERSE.all_passes[name]()(), parse(WORK_FOR_EVERY_PASS)
    before, seen = str(module), []
    walk = PatternRewriteWalker.rewrite_module

    def watched(walker, root):
        seen.extend([type(walker.pattern), str(module)])
        changed = walk(walker, root)
        seen.append(str(module))
        return changed

    monkeypatch.setattr(PatternRewriteWalker, "rewrite_module", watched)
    pass_.apply(context(), module)
    assert seen == [GreedyRewritePatternApplier, before, str(module)]
    assert str(module) != before


@pytest.mark.parametrize("name", UNIVERSE.all_passes)
def test_every_pass_gives_the_same_as_a_pattern(name):
    pass_ = UNIVERSE.all_passes[name]()()
    alone, shared = parse(WORK_FOR_EVERY_PASS), parse(WORK_FOR_EVERY_PASS)
    pass_.apply(context(), alone)
    assert greedily(shared, pass_.pattern(shared))
    assert str(shared) == str(alone)


@pytest.mark.parametrize(
    ("pass_", "body", "old", "new"),
    [
        (FuseFmaPass(), AXPY, "arith.addf", "math.fma"),
        (FuseFmaPass(), AXPY.replace("addf", "subf"), "arith.subf", "math.fma"),
        (FuseFmaPass(), AXPY.replace("addf %p, %c", "subf %c, %p"), "arith.subf", "math.fma"),
        (
            FuseRsqrtPass(),
            "%k = arith.constant 1.0 : f32\n%s = math.sqrt %a : f32\n%r = arith.divf %k, %s : f32",
            "arith.divf",
            "math.rsqrt",
        ),
    ],
)
def test_listeners_hear_of_the_replacement(pass_, body, old, new):
    heard = []

    def replaced(op, values):
        heard.append((op.name, op.results[0].has_one_use(), values[0].owner.name))

    listener = PatternRewriterListener(
        operation_replacement_handler=[replaced],
        operation_modification_handler=[lambda op: heard.append(op.name)],
    )
    module = function(body)
    greedily(module, pass_.pattern(module), listener=listener)
    pass_.run(function(body), listener=listener)
    assert heard == [(old, True, new), "func.return"] * 2


def test_a_multiply_that_another_pattern_creates_is_fused():
    module = function('%p = "dsl.square"(%a) : (f32) -> f32\n%r = arith.addf %p, %c : f32')
    square = Replace("dsl.square", lambda x: arith.MulfOp(x, x))
    greedily(module, square, FuseFmaPass().pattern(module))
    assert names(module) == ["math.fma"]


@pytest.mark.parametrize("walk_reverse", [False, True])
def test_a_product_is_fused_once_another_pattern_erases_its_other_use(walk_reverse):
    module = function(AXPY + '\n"dsl.probe"(%p) : (f32) -> ()')
    greedily(module, FuseFmaPass().pattern(module), ERASE_PROBES, walk_reverse=walk_reverse)
    assert names(module) == ["math.fma"]


@pytest.mark.parametrize(("first", "walk_reverse"), [("arith.mulf", True), ("dsl.mul", False)])
def test_a_guard_sees_a_root_that_another_pattern_has_lowered(first, walk_reverse):
    module = function(f"""
        %p = "{first}"(%a, %a) : (f32, f32) -> f32
        %q = arith.mulf %b, %b : f32
        %s = arith.subf %p, %q : f32
        %r = "dsl.sqrt"(%s) : (f32) -> f32""")
    lowerings = Replace("dsl.mul", arith.MulfOp), Replace("dsl.sqrt", math.SqrtOp)
    greedily(module, *lowerings, FuseFmaPass().pattern(module), walk_reverse=walk_reverse)
    assert names(module) == ["arith.mulf", "arith.mulf", "arith.subf", "math.sqrt"]


def test_a_use_that_no_listener_heard_of_keeps_the_multiply():
    class Unannounced(RewritePattern):
        def match_and_rewrite(self, op, rewriter):
            if op.name == "arith.mulf":
                op.parent.last_op.operands[1] = op.results[0]

    module = function(AXPY, "%r, %a")
    assert not greedily(module, FuseFmaPass().pattern(module), Unannounced())


@pytest.mark.parametrize("order", [1, -1])
def test_a_quotient_by_a_root_ends_in_an_fma_in_either_order(order):
    module = function("""
        %s = math.sqrt %a fastmath<fast> : f32
        %q = arith.divf %b, %s fastmath<fast> : f32
        %r = arith.addf %q, %c fastmath<fast> : f32""")
    greedily(module, *[each.pattern(module) for each in (FuseFmaPass(), FuseRsqrtPass())][::order])
    assert names(module) == ["math.rsqrt", "math.fma"]


def horner(steps):
    lines = [
        f"%p{i} = arith.mulf %s{i}, %a : f32\n%s{i + 1} = arith.addf %p{i}, %b : f32"
        for i in range(steps)
    ]
    return function("\n".join(lines).replace("%s0,", "%c,"), f"%s{steps}")


@pytest.mark.parametrize("steps", [10, 100])
def test_a_pattern_that_answers_each_fusion_adds_no_sweeps(steps):
    module, sweeps = horner(steps), []

    def note_sweep(region, listener):
        sweeps.append(region)
        return False

    greedily(module, LOWER_FMAS, FuseFmaPass().pattern(module), post_walk_func=note_sweep)
    assert names(module) == ["dsl.fma"] * steps
    assert len(sweeps) == 3


def test_a_limit_holds_over_all_sweeps():
    module = horner(6)
    greedily(module, LOWER_FMAS, FuseFmaPass(limit=4).pattern(module))
    assert names(module) == ["dsl.fma"] * 4 + ["arith.mulf", "arith.addf"] * 2


def test_nothing_outside_the_walked_region_changes():
    module, other = horner(4), horner(4).body.block.first_op
    other.detach()
    other.sym_name = type(other.sym_name)("g")
    module.body.block.add_op(other)
    applier = GreedyRewritePatternApplier([LOWER_FMAS, FuseFmaPass().pattern(module)])
    PatternRewriteWalker(applier).rewrite_region(other.body)
    assert counts(module)["arith.mulf"] == 4
    assert counts(other)["arith.mulf"] == 0


def test_equal_sums_round_alike_though_another_pattern_comes_between():
    module = function(
        """
        %p = arith.mulf %a, %b : f32
        %q = arith.mulf %c, %d : f32
        %x = arith.addf %p, %q : f32
        %u = arith.mulf %c, %d : f32
        %v = arith.mulf %a, %b : f32
        %y = arith.addf %u, %v : f32""",
        "%x, %y",
    )
    greedily(module, LOWER_FMAS, FuseFmaPass().pattern(module))
    first, second = (op.operands[:2] for op in module.walk() if op_name(op) == "dsl.fma")
    assert first == second


def test_each_operand_of_a_very_wide_op_is_replaced():
    body = "\n".join(
        f"%p{i} = arith.mulf %a, %s{i} : f32\n%s{i + 1} = arith.addf %p{i}, %b : f32"
        for i in range(300)
    )
    module = function(body.replace("%s0 ", "%c "), ", ".join(f"%s{i + 1}" for i in range(300)))
    returned = list(module.body.block.first_op.body.block.last_op.operands)
    FuseFmaPass().run(module)
    module.verify()
    # The values themselves stay, which is what keeps this linear.
    assert [value.owner.name for value in returned] == ["math.fma"] * 300


class DoubleByMultiplying(RewritePattern):
    """x + x  =>  2 * x"""

    def match_and_rewrite(self, op, rewriter):
        if op.name == "arith.addf" and op.lhs is op.rhs:
            two = arith.ConstantOp(DenseIntOrFPElementsAttr.from_list(op.lhs.type, [2.0]))
            rewriter.replace(op, [two, arith.MulfOp(two, op.lhs, op.fastmath)])


def with_foreign_ops(text, rng):
    """The program with some multiplies and subtracts in another dialect, and some probes."""

    def disguise(match):
        result, kind, operands = match.groups()
        probe = f'\n  "dsl.probe"({result}) : ({VECTOR}) -> ()' * (rng.random() < 0.2)
        if rng.random() < 0.6:
            return match[0] + probe
        return f'{result} = "dsl.{kind}"({operands}) : ({VECTOR}, {VECTOR}) -> {VECTOR}{probe}'

    return re.sub(r"(%\w+) = arith\.(mul|sub)f (%\w+, %\w+).*", disguise, text)


@pytest.mark.seeded
def test_beside_patterns_that_lower_create_and_erase_the_result_is_right_and_complete():
    fused = 0
    for seed in seeds(60, 1000):
        rng = random.Random(seed)
        flags = arith.FastMathFlagsAttr(rng.choice(["none", "fast"]))
        text = random_program(seed, 24, flags=("fast" if flags.data else "",))
        module = parse(with_foreign_ops(text, rng))
        expected = exact_results(module)
        ours = [FuseFmaPass(), *[ReassociateFmaPass()] * (seed % 2)]
        patterns = [
            Replace("dsl.mul", lambda a, b, flags=flags: arith.MulfOp(a, b, flags)),
            Replace("dsl.sub", lambda a, b, flags=flags: arith.SubfOp(a, b, flags)),
            DoubleByMultiplying(),
            ERASE_PROBES,
            *[LOWER_FMAS] * (seed % 3 == 0),
            *(each.pattern(module) for each in ours),
        ]
        rng.shuffle(patterns)
        greedily(module, *patterns, dce=rng.random() < 0.5, walk_reverse=rng.random() < 0.5)
        assert exact_results(module) == expected, seed
        fused += sum(name.endswith(".fma") for name in names(module))
        assert not [each for each in FuseFmaPass().run(module).remarks if each.applied], seed
    assert is_enough(fused, 1000)


STRICT_PAIR = "%q = arith.mulf %c, %d : f32\n%t = arith.addf %q, %a : f32"


def test_another_pattern_that_drops_the_last_flag_gives_no_permission():
    flagged = AXPY.replace(" : f32", " fastmath<contract> : f32")
    module = function(f"{flagged}\n{STRICT_PAIR}", "%r, %t")
    greedily(module, FuseFmaPass().pattern(module), LOWER_FMAS)
    assert names(module) == ["dsl.fma", "arith.mulf", "arith.addf"]


def test_one_sweep_that_takes_off_the_last_flag_records_it():
    precise = (
        "%p = arith.mulf %a, %b : f32\n%r = arith.addf %p, %c fastmath<contract> {fma.precise}"
    )
    module = function(f"{precise} : f32\n{STRICT_PAIR}", "%r, %t")
    greedily(module, FuseFmaPass().pattern(module), apply_recursively=False)
    assert "fastmath" not in str(module)
    assert not FuseFmaPass().run(module).changed


KERNEL = """"spirv.module"() <{memory_model = #spirv.memory_model<OpenCL>}> ({
  "spirv.func"() <{function_type = (f32, f32) -> i32, sym_name = "k"}> ({
  ^bb0(%a: f32, %b: f32):
    %p = "spirv.FMul"(%a, %a) : (f32, f32) -> f32
    %s = "spirv.FAdd"(%p, %b) : (f32, f32) -> f32
    %q = "spirv.FMul"(%s, %a) : (f32, f32) -> f32
    %t = "spirv.FSub"(%q, %b) : (f32, f32) -> f32
    %i = "spirv.ConvertFToS"(%t) : (f32) -> i32
    "spirv.ReturnValue"(%i) : (i32) -> ()
  }) : () -> ()
  "spirv.EntryPoint"() <{fn = @k}> : () -> ()
}) : () -> ()"""


def test_under_repeated_sweeps_a_kernel_gets_one_directive():
    module = parse(KERNEL)
    greedily(module, FuseFmaPass().pattern(module))
    assert str(module).count("#spirv.execution_mode<ContractionOff>") == 1
    assert "no_contraction" not in str(module)
