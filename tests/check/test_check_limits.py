"""What `fma-check` says where it had to guess, or had to stop."""

import pytest

from fma_tools.check import functions
from support import command
from support.checking import harm, run

ALL_FUSED = ("-p", "fuse-fma{guard=off target=generic}")
HEAD = """double sqrt(double), epsilon(void); void fill(double *);
int count(void), puts(const char *);
"""


def only(compiled, text, *options):
    status, report = run(compiled(HEAD + text, "-g"), *options)
    return status, report["kernels"][-1]


@pytest.mark.parametrize(
    ("body", "guess"),
    [
        ("return sqrt(a * a + epsilon());", "epsilon"),
        ("double e; fill(&e); return sqrt(a * a - e);", None),
        ("double e = 1, *p = &e; fill((double *)&p); return sqrt(a * a - e);", None),
        ("return count() == 7 ? sqrt(a * a - b * b) : a * a + 1;", "count"),
        ("long double c = b; return sqrt(a * a + (double)(c * c));", None),
    ],
)
def test_a_finding_that_rests_on_a_guess_fails_no_run(compiled, body, guess):
    status, kernel = only(
        compiled, f"double f(double a, double b) {{ {body} }}", "--fail-on=new-nan"
    )
    finding = kernel["findings"]["new-nan"]
    assert (status, finding["harm"], finding["possible"]) == (0, False, True)
    assert guess is None or finding["rests_on"] == [guess]


@pytest.mark.parametrize(
    "body",
    [
        "return sqrt(a * a - b * b) * epsilon();",
        "double d[2] = {a, b}; puts((char *)d); return sqrt(d[0] * d[0] - d[1] * d[1]);",
    ],
)
def test_harm_that_any_guess_would_show_stays_harm(compiled, body):
    status, kernel = only(compiled, f"double f(double a, double b) {{ {body} }}")
    assert (status, harm(kernel)) == (1, ["new-nan"])


def test_a_range_settles_a_guess(compiled):
    text = "double f(double a) { return sqrt(a * a + epsilon()); }"
    assert only(compiled, text, "--range", "epsilon=-9,-1")[0] == 1
    assert only(compiled, text, "--range", "epsilon=1e-16,1e-15")[1]["findings"] == {}


def test_what_it_could_not_follow_is_not_ok(compiled):
    path = compiled("int ilogb(double); int f(double a) { return ilogb(a * a + 1); }")
    done = command("fma-check", path)
    assert done.returncode == 0 and "  unsure\n" in done.stdout and " ok\n" not in done.stdout
    assert "could not be followed through ilogb" in done.stdout


@pytest.mark.parametrize(
    ("table", "expected"),
    [("", "3.0"), ("void set(void) { t[0] = 0; }", "1.0"), ("double *p = t;", "1.0")],
)
def test_a_static_table_is_constant_unless_something_may_write_it(compiled, table, expected):
    text = f"static double t[2] = {{2, 3}}; {table} double f(double x) {{ return t[1] * x + 0; }}"
    assert only(compiled, text, "--at=1", "--function=f")[1]["values"][0]["before"] == expected


def test_a_function_past_its_budget_is_partly_checked_and_the_rest_go_on(compiled, monkeypatch):
    long = "double big(double x) {" + "x = __builtin_sin(x * x + 1);" * 1500 + "return x; }"
    path = compiled(long + "int small(double q, int n) { return q * n - 3; }")
    order, verdict = [], functions.FileCheck._verdict
    monkeypatch.setattr(
        functions.FileCheck, "_verdict", lambda s, n: order.append(n) or verdict(s, n)
    )
    status, report = run(path, "--budget=1")
    big, small = report["kernels"]
    assert (status, harm(small), order) == (1, ["jump"], ["@small", "@big"])
    assert big["status"] == "not-checked" and big["problem"].startswith("partly checked")


@pytest.mark.parametrize(
    "test",
    ["x * x + y * y <= r * r", "(x * y + 1) / (r * r + 1) > 0.75", "x * x * 3 + y * y < r * r"],
)
def test_finds_plain_inputs_where_a_comparisons_sides_meet(compiled, test):
    text = f"int f(double x, double y, double r) {{ return {test}; }}"
    status, kernel = only(compiled, text, *ALL_FUSED)
    inputs = kernel["findings"]["jump"]["example"]["inputs"]
    assert status == 1 and all(len(value) < 9 for value in inputs.values())
    assert only(compiled, text, *ALL_FUSED, f"--at={','.join(inputs.values())}")[0] == 1


@pytest.mark.parametrize(
    "target", ["x86_64-windows-msvc", "riscv64-linux-gnu -mabi=lp64 -march=rv64imac"]
)
def test_floats_that_travel_as_an_integer_do_not_jump(compiled, target):
    text = "typedef struct { float x, y; } V; V f(V v, float k) { return (V){v.x * k + 1, v.y}; }"
    status, report = run(compiled(text, *f"--target={target}".split()))
    assert status == 0 and report["kernels"][0]["changed"] > 0


@pytest.mark.parametrize(
    ("call", "operands", "expected"),
    [
        ("add.rz.f", "1,-1e-30", "0.9999999403953552"),
        ("add.rp.f", "1,1e-30", "1.0000001192092896"),
        ("mul.rm.f", "-0.1,0.1", "-0.010000000707805157"),
        ("div.rz.f", "1,3", "0.3333333134651184"),
        ("add.rn.ftz.f", "1e-40,1e-40", "0.0"),
        ("mul.rn.ftz.f", "-1e-20,1e-20", "-0.0"),
        ("add.rn.sat.f", "2,3", "1.0"),
    ],
)
def test_nvvm_rounds_and_flushes(tmp_path, call, operands, expected):
    (path := tmp_path / "f.ll").write_text(f"""define float @f(float %a, float %b) {{
      %r = call float @llvm.nvvm.{call}(float %a, float %b)
      ret float %r\n}}\n""")
    assert run(path, f"--at={operands}")[1]["kernels"][0]["values"][0]["before"] == expected


@pytest.mark.parametrize(("mark", "expected"), [("{unsignedCmp}", "8.0"), ("", "1.0")])
def test_a_loop_compares_as_it_is_marked(tmp_path, mark, expected):
    (path := tmp_path / "f.mlir").write_text(f"""func.func @f(%x: f32) -> f32 {{
      %low = arith.constant 126 : i8
      %high = arith.constant -127 : i8
      %one = arith.constant 1 : i8
      %r = "scf.for"(%low, %high, %one, %x) ({{
      ^bb0(%i: i8, %s: f32):
        %t = arith.addf %s, %s : f32
        scf.yield %t : f32
      }}) {mark} : (i8, i8, i8, f32) -> f32
      %n = math.absf %r : f32
      return %n : f32 }}""")
    assert run(path, "--at=1")[1]["kernels"][0]["values"][0]["before"] == expected


STORES = """typedef __SIZE_TYPE__ size;
void *calloc(size, size), *malloc(size), *realloc(void *, size);
void sort(double *); static int filled[100]; static double zero, steps[4] = {-3, -2, -1, 0};
#define SUM (q * 5 - 3)
"""


@pytest.mark.parametrize(
    ("body", "values"),
    [
        (
            "int t[300]; for (int i = 0; i < 300; i++) t[i] = i; return t[290 + (int)SUM];",
            "289 290",
        ),
        ("double *p = calloc(4, 8); p[1] = SUM; return p[1] + p[2];", "-1 0"),
        ("double *p = malloc(8); *p = SUM; p = realloc(p, 16); return *p;", "-1 0"),
        ("double *p = steps + 2 + (SUM > -1); return p - steps;", "2 3"),
        ("return SUM + zero;", "-1 0"),
    ],
)
def test_values_through_the_heap_and_tables(compiled, body, values):
    _, kernel = only(compiled, f"{STORES} int f(double q) {{ {body} }}", "--at=q=0.4")
    (found,) = (each for each in kernel["values"] if each["output"] == "(returned)")
    assert (f"{found['before']} {found['after']}", list(found["inputs"])) == (values, ["q"])


@pytest.mark.parametrize(
    ("body", "lost_in"),
    [
        ("for (int i = 0; i < 100; i++) filled[i] = 7; return filled[80 + ((int)SUM & 7)];", []),
        ("double *p = malloc(16); p[0] = SUM; p[1] = 0; sort(p); return p[0];", ["sort"]),
    ],
)
def test_no_harm_comes_of_memory_that_it_has_not_followed(compiled, body, lost_in):
    status, kernel = only(compiled, f"{STORES} int f(double q) {{ {body} }}")
    assert (status, kernel["lost_in"]) == (0, lost_in)


def test_a_virtual_base_is_found_through_the_vtable(compiled):
    text = """struct A { double x; };
    struct B : virtual A { virtual double f() { return x * 5 - 3; } };
    int g(double q) { B b; b.x = q; B &r = b; return r.f(); }"""
    path = compiled(text, "-g", language="c++")
    (value,) = run(path, "--function=g", "--at=0.4")[1]["kernels"][0]["values"]
    assert (value["before"], value["after"]) == ("-1", "0")


def test_an_element_has_the_name_of_its_array(compiled):
    text = """struct S { double *p, k; };
    double f(struct S *s, double *x) { return s->p[2] * s->k + x[1]; }"""
    status, kernel = only(compiled, text, "--at=s.0[2]=3,s[1]=4,x=5")
    assert (status, kernel["values"][0]["after"]) == (0, "17.0")
