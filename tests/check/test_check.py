"""What `fma-check` finds in straight-line code."""

import re

import pytest

from support import ROOT, command, imported
from support.checking import run

CASES = ROOT / "tests/filecheck/fuse-fma/guards"
VALUES = [
    (path, *match)
    for path in sorted((ROOT / "tests/filecheck").rglob("*.mlir"))
    for match in re.findall(
        r"VALUES (@\w+)\((.*)\): \w+=\[(.*?)\](?: fused=\[(.*)\])?", path.read_text()
    )
]


@pytest.fixture
def file(tmp_path):
    def file(body, type_="f32", arguments="%a: T, %b: T, %c: T"):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.mlir"
        lines = (line if " : " in line else f"{line} : T" for line in body.split("; "))
        text = "func.func @f({}) -> T {{\n{}\nreturn %r : T\n}}".format(arguments, "\n".join(lines))
        path.write_text(text.replace("T", type_))
        return path

    return file


@pytest.mark.parametrize(("path", "function", "at", "before", "after"), VALUES)
def test_reproduces_the_values_of_the_cases(path, function, at, before, after):
    # @agree tells what fusing one of its two equal sums would give.
    pipeline = "fuse-fma{guard=off}" if function == "@agree" else "fuse-fma{guard=off uses=any}"
    _, report = run(path, "-p", pipeline, "--function", function, "--at", at)
    values = report["kernels"][0]["values"]
    assert ", ".join(value["before"] for value in values) == before
    # Two cases tell what fusing `p - p` or a product that stays would give. We do neither.
    if after and function not in ("@self_sub", "@renorm"):
        assert ", ".join(value["after"] for value in values) == after


@pytest.mark.parametrize(
    ("case", "event"),
    [
        ("difference_of_squares", "new-nan"),
        ("softmax_recomputed_product", "new-inf"),
        ("sqrt_of_cancelled_sum", "new-nan"),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_finds_harm_unaided_and_blames_the_subtraction(case, event, seed):
    path = CASES / f"{case}.mlir"
    status, report = run(path, "-p", "fuse-fma{guard=off}", "--seed", seed)
    assert status == 1
    for kernel in report["kernels"]:
        finding = kernel["findings"][event]
        assert "arith.subf" in path.read_text().splitlines()[finding["blame"]["line"] - 1]
        at = ",".join(f"{name}={value}" for name, value in finding["example"]["inputs"].items())
        again = ("--function", kernel["function"], "--at", at)
        assert run(path, "-p", "fuse-fma{guard=off}", *again)[0] == 1


HORNER = (
    "%p = arith.mulf %a, %b; %s = arith.addf %p, %c; %q = arith.mulf %s, %a; "
    "%t = arith.subf %b, %q; %u = arith.mulf %t, %a; %r = arith.addf %u, %c"
)


@pytest.mark.parametrize("type_", ["f16", "bf16", "f32", "f64", "tensor<?xf32>"])
def test_passes_harmless_fusions_and_their_undoing(file, type_):
    before = file(HORNER, type_)
    status, report = run(before, "-p", "fuse-fma", "--samples", 4000)
    assert (status, report["summary"]["more_accurate"]) == (0, 1)
    after = before.with_name("after.mlir")
    command("fma-opt", before, "-p", "fuse-fma", "-o", after)
    status, report = run(after, "-p", "unfuse-fma", "--samples", 4000)
    assert (status, report["summary"]["less_accurate"]) == (0, 1)


MINUS_PRODUCT = "%p = arith.mulf %a, %b; %r = arith.subf %c, %p"


@pytest.mark.parametrize(
    ("rewrite", "status"),
    [
        ("%n = arith.negf %a; %r = math.fma %n, %b, %c", 0),
        ("%r = math.fma %a, %b, %c", 1),
        ("%n = arith.negf %c; %r = math.fma %a, %b, %n", 1),
        ("%n = arith.negf %c; %s = math.fma %a, %b, %n; %r = arith.negf %s", 1),
        ("%n = arith.negf %a; %r = math.fma %n, %c, %b", 1),
    ],
    ids=["right", "dropped sign", "negated", "negated zero", "swapped addend"],
)
def test_shows_up_wrong_rewrites(file, rewrite, status):
    found, report = run(file(MINUS_PRODUCT), file(rewrite))
    assert found == status == ("exact-change" in report["kernels"][0]["findings"])


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("0xFF800000", "4286578688.0"), ("0x7F800000", "0xFF800000"), ("1.0e30", "1.0e25")],
)
def test_shows_up_a_wrong_constant_however_large(file, right, wrong):
    body = "%k = arith.constant {}; %r = arith.minimumf %a, %k"
    assert run(file(body.format(right)), file(body.format(wrong)))[0] == 1


def test_a_changed_attribute_of_an_unknown_op_is_no_pass(file):
    body = '%r = "some.op"(%a) {{k = {}}} : (T) -> T'
    assert run(file(body.format(1)), file(body.format(2)))[0] == 2


def test_shows_up_a_wrong_lane(file):
    body = "%s = arith.addf %a, %b; %r = vector.shuffle %s, %c {} : T, T"
    right, wrong = (body.format([0, lane, *range(2, 128)]) for lane in (1, 129))
    assert run(file(right, "vector<128xf32>"), file(wrong, "vector<128xf32>"))[0] == 1


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%t = arith.cmpf ult, %a, %b; %r = arith.select %t, %b, %c", "2.5"),
        ("%i = arith.fptosi %a : T to i8; %r = arith.uitofp %i : i8 to T", "255.0"),
        ("%h = arith.truncf %c : T to bf16; %r = arith.extf %h : bf16 to T", "256.0"),
        (
            "%i = arith.bitcast %b : T to i32; %k = arith.constant 8388608 : i32; "
            "%j = arith.addi %i, %k : i32; %r = arith.bitcast %j : i32 to T",
            "5.0",
        ),
        (
            "%v = vector.broadcast %b : T to vector<2xT>; "
            "%k = arith.constant dense<[1.0, 3.0]> : vector<2xT>; "
            "%p = arith.mulf %v, %k : vector<2xT>; %r = vector.extract %p[1] : T from vector<2xT>",
            "7.5",
        ),
        ("%e = math.roundeven %b; %r = math.powf %e, %a", "0.3535533845424652"),
    ],
)
def test_follows_through_other_ops(file, body, expected):
    _, report = run(file(body), "-p", "fuse-fma", "--at", "-1.5,2.5,257")
    assert report["kernels"][0]["values"][0]["before"] == expected


def test_what_cannot_be_checked_is_no_pass(file):
    wide = file(MINUS_PRODUCT, "f80")
    status, report = run(wide, "-p", "fuse-fma{types=f80}")
    assert (status, report["kernels"][0]["status"]) == (2, "not-checked")
    status, report = run(wide, "-p", "fuse-fma")
    assert (status, report["kernels"][0]["unevaluated"]) == (2, {"arith.mulf": 1, "arith.subf": 1})


def test_ranges_and_limits(file):
    arguments = (file(MINUS_PRODUCT), "-p", "fuse-fma")
    assert run(*arguments, "--fail-on", "lost-zero")[0] == 1
    assert run(*arguments, "--fail-on", "lost-zero", "--range", "1,2", "--range", "c=-9,-8")[0] == 0
    assert [run(*arguments, "--max-ulp", limit)[0] for limit in (0.5, 0.4)] == [0, 1]
    assert run(*arguments) == run(*arguments) != run(*arguments, "--seed", 1)
    status, error = run(*arguments, "--at", "1,2")
    assert status == 2 and "@f(a, b, c)" in error


def test_a_value_loaded_twice_is_one_input():
    path = ROOT / "tests/data/producers/fortran_hlfir_generic.mlir"
    status, report = run(path, "-p", "fuse-fma,fuse-rsqrt", "--samples", 2048)
    assert (status, report["summary"]["changed"]) == (0, 3)


@pytest.mark.parametrize(
    ("rewrite", "status"), [("%j = arith.addi %i, %minus", 0), ("%j = arith.addi %i, %plus", 1)]
)
def test_tells_an_integer_subtraction_from_an_addition(file, rewrite, status):
    # A step in the exponent's field halves or doubles the number.
    body = (
        "%plus = arith.constant 8388608 : i32; %minus = arith.constant -8388608 : i32; "
        "%i = arith.bitcast %a : T to i32; {} : i32; %r = arith.bitcast %j : i32 to T"
    )
    before, after = (file(body.format(op)) for op in ("%j = arith.subi %i, %plus", rewrite))
    assert run(before, after)[0] == status


@pytest.mark.parametrize(
    ("between", "status"),
    [("%unused = arith.negf %a", 0), ("memref.store %a, %m[] : memref<T>", 1)],
    ids=["nothing", "a store"],
)
def test_a_store_makes_two_loads_differ(file, between, status):
    load = "memref.load %m[] : memref<T>"
    body = f"%x = {load}; {between}; %y = {load}; %r = arith.addf %x, "
    before, after = (file(body + y, arguments="%a: T, %m: memref<T>") for y in ("%y", "%x"))
    assert run(before, after)[0] == status


def test_the_table_and_the_plot(tmp_path):
    imported("matplotlib")
    plot = tmp_path / "errors.png"
    done = command("fma-check", CASES / "sqrt_of_cancelled_sum.mlir", "--plot", plot)
    assert done.returncode == 1 and "HARM: new NaN: %r: 0.0 -> nan at n=" in done.stdout
    assert done.stderr == "" and plot.read_bytes().startswith(b"\x89PNG")
