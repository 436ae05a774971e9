"""What counts as harm, and what keeps a function from being `ok`."""

import ctypes
import random

import pytest

from support import command, llvm, runs_haswell
from support.checking import harm, run

HEAD = """
double ldexp(double, int), scalbn(double, int), frexp(double, int *), modf(double, double *);
double sqrt(double); float ldexpf(float, int), frexpf(float, int *), modff(float, float *);
int abs(int), printf(const char *, ...); long labs(long); void send(double), send_all(double *);
"""
FAST = ("-ffp-contract=fast",)
TWO_PRODUCT = """
static T high(T x) { volatile T scaled = x * SPLITTER; return scaled - (scaled - x); }
T f(T a, T b) {
  T ah = high(a), al = a - ah, bh = high(b), bl = b - bh, p = a * b;
  return al * bl - (((p - ah * bh) - al * bh) - ah * bl);
}
"""


def last(compiled, text, *options, flags=()):
    status, report = run(compiled(HEAD + text, "-g", *flags), *options)
    return status, report["kernels"][-1]


@pytest.mark.parametrize("at", [(), ("--at=0.7,1.3",)])
@pytest.mark.parametrize(("type_", "splitter"), [("float", 4097), ("double", 2**27 + 1)])
def test_a_destroyed_error_term_is_harm_and_no_gain(compiled, type_, splitter, at):
    flags = (*FAST, f"-DT={type_}", f"-DSPLITTER={splitter}")
    status, report = run(compiled(TWO_PRODUCT, *flags), "--function=f", *at)
    assert (status, harm(report["kernels"][0])) == (1, ["lost-error-term"])
    assert report["summary"]["more_accurate"] == 0


def test_an_error_term_that_is_negated_is_harm(compiled):
    flags = (*FAST, "-DT=float", "-DSPLITTER=4097")
    _, report = run(compiled(TWO_PRODUCT.replace("volatile", ""), *flags), "--function=f")
    example = report["kernels"][0]["findings"]["lost-error-term"]["example"]
    assert float(example["after"]) == -float(example["before"]) != 0


@pytest.mark.parametrize(
    "body",
    [
        "float y = a * b - c, t = d + y; return (t - d) - y;",  # It still corrects its sum.
        "return a - a / b * b;",  # It becomes exact.
        "return a * b - c * d;",
        "return a * b - c * b + d;",  # Where a and c are equal, this is a lost zero.
        "return (a * b - c) * d + a * c - b * d;",
    ],
)
@pytest.mark.parametrize("type_", ["float", "_Float16"])
def test_sums_that_only_cancel_are_no_harm(compiled, body, type_):
    text = f"float f(float a, float b, float c, float d) {{ {body} }}".replace("float", type_)
    status, kernel = last(compiled, text, flags=(*FAST, "-mavx512fp16"))
    assert (status, kernel["status"]) == (0, "changed")


def test_a_right_result_that_loses_half_its_bits_is_harm(compiled):
    text = "double f(double a, double b) { double p = a * b; return (a * b - p) + 1e-12; }"
    status, kernel = last(compiled, text)
    assert (status, harm(kernel)) == (1, ["lost-digits"])
    assert kernel["findings"]["lost-digits"]["example"]["before"] == "1e-12"


def test_a_lost_zero_is_no_loss_of_digits(compiled):
    status, kernel = last(compiled, "double f(double a) { return a * a - a * a; }", "--at=0.1")
    assert (status, list(kernel["findings"])) == (0, ["lost-zero"])


@pytest.mark.parametrize(
    ("integer", "real"), [("int", "float"), ("int", "double"), ("long", "double")]
)
def test_integers_that_become_floats_get_large_values(compiled, integer, real):
    text = f"""int f({integer} *p) {{
      return ({real})(p[2] - p[0]) * (p[5] - p[1]) - ({real})(p[3] - p[1]) * (p[4] - p[0]) == 0;
    }}"""
    assert harm(last(compiled, text)[1]) == ["jump"]
    assert last(compiled, text, "--range=p=-1000,1000")[0] == 0


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return a / 7 > 91.2 && a / 7 < 91.20001 ? a * b + c : b;", "no input reached the site"),
        ("send(a * b + c); return a;", "could not be followed through send"),
        ("double x = a * b + c; send_all(&x); return a;", "could not be followed through send_all"),
        ("long double x = a * b + c; return x * x;", "could not be followed through"),
    ],
)
def test_what_was_not_checked_is_unsure_and_says_why(compiled, body, reason):
    path = compiled(f"{HEAD} double f(double a, double b, double c) {{ {body} }}", "-g")
    done = command("fma-check", path)
    assert done.returncode == 0 and "  unsure\n" in done.stdout and reason in done.stdout
    assert run(path)[1]["kernels"][0]["status"] == "unsure"


@pytest.mark.parametrize(
    "body", ['printf("%g", a * b + c); return a;', "return a > 2 ? a * b + c : b * b + a;"]
)
def test_what_was_checked_is_ok(compiled, body):
    _, kernel = last(compiled, f"double f(double a, double b, double c) {{ {body} }}")
    assert kernel["status"] == "changed"


@pytest.mark.parametrize("flags", [(), FAST])
def test_a_constrained_site_leaves_its_callers_unchecked_too(compiled, flags):
    text = """double site(double a) { return a * a - 1; } double f(double a) { return site(a); }
    double other(double a) { return a / 3; }"""
    status, report = run(compiled(text, "-ffp-exception-behavior=strict", *flags))
    statuses = [kernel["status"] for kernel in report["kernels"]]
    assert (status, statuses) == (2, ["not-checked", "not-checked", "unchanged"])
    assert "constrained" in report["kernels"][1]["problem"]


EXPRESSIONS = (
    *("ldexp(s, n)", "scalbn(s, n - 1070)", "ldexpf(s, -140 - n)", "abs((int)s - n)", "labs(s)"),
    *("frexp(s, &e)", "(frexp(s, &e), e)", "(frexpf(s, &e), e)", "frexp(s - s, &e)"),
    *("modf(s, &w)", "(modf(s, &w), w)", "modff(s, &v)", "modf(s / 0, &w)"),
    *("s * 0.1L", "(float)(s / 3.3L - n)", "(long)(s * 1e9L)", "s * 0.1L - s / 10", "-s + 0.0L"),
    *("s * 0.1L < s * 0.1", "s / 0 * 0.1L == s / 0", "(double)(s * 0.1Q - s * 0.1)"),
)


@pytest.mark.parametrize("flags", [("-O0",), ("-O0", "-fno-builtin"), ("-O1", "-fno-math-errno")])
def test_the_library_and_long_constants_give_the_bits_of_a_native_run(compiled, tmp_path, flags):
    runs_haswell()
    rng = random.Random(0)
    points = [(*(round(rng.uniform(-9, 9), 2) for _ in "abc"), n) for n in range(-1, 4)]
    head = "(double a, double b, double c, int n) { double s = a * b + c, w; float v; int e;"
    text = "".join(f"double f{n}{head} return {each}; }}\n" for n, each in enumerate(EXPRESSIONS))
    path = compiled(HEAD + text, *flags)
    options = ("-march=haswell", "-shared", "-fPIC", "-xir", "-", "-lm")
    llvm("clang", *options, "-o", tmp_path / "f.so", text=path.read_text())
    library = ctypes.CDLL(str(tmp_path / "f.so"))
    _, report = run(path, *(f"--at={','.join(map(str, point))}" for point in points))
    for kernel, expression in zip(report["kernels"], EXPRESSIONS, strict=True):
        function = library[kernel["function"][1:]]
        function.restype = ctypes.c_double
        function.argtypes = [*[ctypes.c_double] * 3, ctypes.c_int]
        expected = [repr(function(*point)) for point in points]
        assert [each["after"] for each in kernel["values"]] == expected, expression
        assert not (kernel["lost_in"] or kernel["unevaluated"] or kernel["outside_calls"])
