"""Properties of the passes on seeded random programs with loops, branches and memory."""

import random
import re
from collections import Counter
from functools import cache

import pytest

from fma_dialect.ir import walk
from fma_passes import FuseFmaPass, FuseRsqrtPass, ReassociateFmaPass, UnfuseFmaPass
from fma_tools.ir.mlir.reader import Reader
from fma_tools.text.source import Source
from support import IS_THOROUGH, context, counts, is_enough, llvm, parse, seeds
from support.flow_programs import (
    KINDS,
    OPT_OUTS,
    STEPS,
    exact_flow_results,
    flow_decisions,
    flow_program,
)

pytestmark = pytest.mark.seeded
SEEDS = len(seeds(8, 40))
MIXED_FLAGS = ("contract", "contract", "fast", "nnan,reassoc,nsz", "")


def read(text):
    return Reader(context()).parse(Source("in.mlir", text)).module


def site(op):
    return op.attributes["site"].value.data


def test_the_evaluator_on_a_program_with_a_known_result():
    module = parse("""func.func @f(%a: f64, %b: f64, %c: f64, %d: f64) -> (f64, f64) {
      %i0 = arith.constant 0 : index
      %i1 = arith.constant 1 : index
      %i3 = arith.constant 3 : index
      %k = arith.constant -1.5 : f64
      %m = memref.alloca() : memref<3xf64>
      %r = scf.for %i = %i0 to %i3 step %i1 iter_args(%s = %k) -> (f64) {
        %p = arith.mulf %s, %k : f64
        %t = arith.cmpf olt, %p, %k : f64
        %n = scf.if %t -> (f64) {
          %f = math.floor %p : f64
          scf.yield %f : f64
        } else {
          scf.yield %p : f64
        }
        memref.store %n, %m[%i] : memref<3xf64>
        scf.yield %n : f64
      }
      %x = memref.load %m[%i1] : memref<3xf64>
      return %r, %x : f64, f64
    }""")
    assert exact_flow_results(module) == [6, -4]


@pytest.mark.parametrize(
    "passes",
    [
        [FuseFmaPass(), UnfuseFmaPass()],
        [FuseFmaPass(uses="any", guard="off", assume="fast")],
        [FuseFmaPass(target="znver3", assume="contract")],
        [ReassociateFmaPass(assume="fast"), FuseFmaPass()],
    ],
    ids=["there and back", "any", "timed", "regrouped"],
)
def test_exact_values_are_kept(passes):
    changed = Counter()
    for seed in range(SEEDS):
        module = read(flow_program(seed, kinds=KINDS + STEPS + OPT_OUTS, flags=MIXED_FLAGS))
        expected = [exact_flow_results(module, inputs) for inputs in range(3)]
        for index, each in enumerate(passes):
            changed[index] += each.run(module).changed
            module.verify()
            assert [exact_flow_results(module, inputs) for inputs in range(3)] == expected, seed
    assert is_enough(min(changed.values()), 15)


def sites_without_permission(text):
    """Read off the text, so that the passes' own idea of permission plays no part."""
    lines = (line for line in text.splitlines() if "site = " in line)
    barred = [line for line in lines if "precise" in line or not re.search("contract|<fast>", line)]
    fenced = re.findall(r"fma\.fence %v(\d+)", text)
    return {int(n) for n in [*fenced, *(re.search(r"site = (\d+)", line)[1] for line in barred)]}


@pytest.mark.parametrize(
    "pass_",
    [
        FuseFmaPass(assume="none", guard="off"),
        FuseFmaPass(assume="none", uses="any", target="znver3"),
        ReassociateFmaPass(assume=("reassoc", "nsz", "ninf"), guard="off"),
    ],
    ids=str,
)
def test_ops_without_permission_stay_unfused(pass_):
    # No negation is written as a multiply here: that is exact, and may go without permission.
    kinds = [kind for kind in KINDS if kind != "const"] + [*OPT_OUTS] * 2
    fused = kept = 0
    for seed in range(SEEDS):
        text = flow_program(seed, kinds=kinds, flags=MIXED_FLAGS)
        module, barred = read(text), sites_without_permission(text)
        ops = [op for op in walk(module) if "site" in op.attributes and site(op) in barred]
        read_before = [op for op in ops if op.results[0].uses]
        pass_.run(module)
        assert set(ops) <= set(walk(module)), seed
        # A multiply that was fused and left behind would have lost its readers.
        assert all(op.results[0].uses for op in read_before), seed
        fused, kept = fused + counts(module)["math.fma"], kept + len(ops)
    assert is_enough(fused, 5) and is_enough(kept, 200)


# A product of these often rounds to a whole number, or to another of them.
NEAR_TIES = (0.1, -0.1, 0.2, 0.6, 1.0, -1.0, 2.0, 5.0, 10.0, -10.0)


@pytest.mark.parametrize(
    ("make", "more_kinds"),
    [
        (lambda guard: FuseFmaPass(guard=guard), ()),
        (lambda guard: FuseFmaPass(guard=guard, uses="any", target="znver3"), ()),
        (lambda guard: ReassociateFmaPass(guard=guard, assume="fast"), ("mul-add",) * 4),
        (lambda guard: FuseRsqrtPass(guard=guard, assume="fast"), ("over-root",) * 8),
    ],
    ids=["fused", "any", "regrouped", "roots"],
)
def test_guard_decisions_keeps_every_comparison_and_integer(make, more_kinds):
    rewritten = differing = 0
    for seed in range(2 * SEEDS):
        kinds = KINDS + STEPS + ("mul-add", "cut-sum", "tested-sum") * 2 + more_kinds
        written = read(flow_program(seed, size=8, kinds=kinds))
        guarded, unguarded = written.clone(), written.clone()
        rewritten += sum(remark.applied for remark in make("decisions").run(guarded).remarks)
        make("off").run(unguarded)
        rng = random.Random(seed)
        for arguments in (rng.choices(NEAR_TIES, k=4) for _ in range(30)):
            expected = flow_decisions(written, arguments)
            assert flow_decisions(guarded, arguments) == expected, (seed, arguments)
            differing += flow_decisions(unguarded, arguments) != expected
    assert is_enough(rewritten, 30) and (differing >= 5 or not IS_THOROUGH)


@pytest.mark.parametrize("options", [{}, {"uses": "any"}, {"guard": "decisions"}], ids=str)
@pytest.mark.parametrize("flags", [("contract", "contract", ""), ("",)], ids=["flags", "no flags"])
def test_a_second_run_changes_nothing(flags, options):
    for seed in range(SEEDS):
        module = read(flow_program(seed, size=20, kinds=KINDS + STEPS + ("mul",) * 3, flags=flags))
        FuseFmaPass(**options).run(module)
        assert not FuseFmaPass(**options).run(module).changed, seed


LOWERINGS = {
    "scf": (),
    "branches": ("--convert-scf-to-cf",),
    "llvm": ("--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts"),
}


@cache
def lowered(level):
    """The same programs at each level. One run of mlir-opt lowers them all."""
    # MLIR would fold constants as it lowers, and it knows no fence.
    kinds = [kind for kind in KINDS + STEPS if kind != "const"] + ["sqrt", "precise"]
    flags = ("contract", "contract", "contract", "fast", "")
    programs = [flow_program(seed, size=10, kinds=kinds, flags=flags) for seed in range(SEEDS)]
    arguments = ("--split-input-file", *LOWERINGS[level])
    return llvm("mlir-opt", *arguments, text="// -----\n".join(programs)).split("// -----")


@cache
def decisions(level, pass_):
    """For each program, the reason at each add and multiply."""
    modules = map(read, lowered(level))
    return [
        sorted((site(r.op), site(r.partner or r.op), r.reason) for r in pass_.run(module).remarks)
        for module in modules
    ]


@pytest.mark.parametrize("level", ["branches", "llvm"])
@pytest.mark.parametrize(
    ("pass_", "reasons"),
    [
        (FuseFmaPass(assume="none"), {"fused", "flags", "guard", "loop", "rival", "reduction"}),
        (FuseFmaPass(assume="contract", target="znver3"), {"fused", "slower"}),
        (ReassociateFmaPass(assume="fast"), {"guard"}),
        (ReassociateFmaPass(assume="fast", guard="off"), {"regrouped"}),
        (FuseFmaPass(guard="decisions", assume="contract"), {"fused", "guard"}),
    ],
    ids=["generic", "znver3", "guarded regrouping", "regrouping", "decisions"],
)
def test_lowering_first_changes_no_decision(level, pass_, reasons):
    expected = decisions("scf", pass_)
    for seed, found in enumerate(decisions(level, pass_)):
        assert found == expected[seed], seed
    seen = {reason for program in expected for *_, reason in program}
    assert reasons <= seen if IS_THOROUGH else reasons & seen
