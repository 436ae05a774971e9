"""LLVM IR comes back as it was, but for the lines that a pass rewrote, and those are right."""

import json
import random
import re
import subprocess
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from fma_tools import transform
from fma_tools.ir.llvm_ir.document import LlvmDocument, all_functions
from fma_tools.ir.llvm_ir.outline import Outline
from fma_tools.text.source import Source
from support import ROOT, command, installed, llvm, llvm_tool

pytestmark = pytest.mark.filterwarnings("error:.*left as it is")

DATA = ROOT / "tests/data/llvm_ir"
CASES = sorted((ROOT / "tests/filecheck/fuse-fma").glob("llvm/*.ll"))
CASES.append(ROOT / "tests/filecheck/fuse-fma/guards/gpu-guards.ll")
EAGER = "fuse-fma{uses=any assume=contract target=generic}"
PIPELINES = (
    *("fuse-fma", EAGER, "reassociate-fma", "unfuse-fma", "fuse-rsqrt", "lower-fma"),
    f"{EAGER},reassociate-fma,fuse-fma,unfuse-fma{{pin=true}},lower-fma",
)
X86 = "--target=x86_64-linux-gnu"
WINDOWS = "--target=x86_64-windows-msvc"
PRODUCERS = (
    f"clang-22 features.c {X86} -O0 -g",
    f"clang-22 features.c {X86} -O2 -g -march=haswell -fopenmp -fno-discard-value-names",
    f"clang-22 features.c {X86} -O3 -ffast-math -march=skylake-avx512 -Xclang -emit-llvm-uselists",
    "clang-22 features.c --target=aarch64-linux-gnu -O2 -march=armv9-a -ffp-contract=fast",
    f"clang-22 exceptions.cpp {X86} -O2 -g -ffp-contract=fast",
    f"clang-22 exceptions.cpp {WINDOWS} -O0",
    f"clang-22 exceptions.cpp {WINDOWS} -O1 -ffp-contract=fast",
    f"clang-14 features.c {X86} -O0 -g -ffp-contract=fast",
    f"clang-14 features.c {X86} -O2 -g -ffast-math -Xclang -emit-llvm-uselists",
    f"clang-14 exceptions.cpp {X86} -O2",
    "flang-22 arrays.f90 -O0 -g",
    "flang-22 arrays.f90 -O2 -ffast-math",
    "rustc slices.rs -g",
    "rustc slices.rs -O -g",
)
PLAIN = """\
define float @f(float %a, float %b, ptr %to) {
  %p = fmul contract float %a, %b
  %r = fadd contract float %p, %a
  ret float %r
}
"""


def produced(line):
    tool, file, *flags = line.split()
    flags += ["--crate-type=lib", "--emit=llvm-ir"] if tool == "rustc" else ["-S", "-emit-llvm"]
    with TemporaryDirectory() as folder:
        subprocess.run([installed(tool), DATA / file, *flags, "-o", f"{folder}/ir"], check=True)
        return Path(folder, "ir").read_text()


def verify(text, version=22):
    """Bad debug info and bad use lists give only a warning."""
    tool = llvm_tool("llvm-as") if version == 22 else installed(f"llvm-as-{version}")
    done = subprocess.run([tool, "--disable-output"], input=text, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def check_every_pipeline(text, version=22):
    document = LlvmDocument(Source("input", text), all_functions)
    assert len(document.functions) == len(document.outline.functions)
    assert document.text() == text
    outputs = {transform(text, pipeline)[0] for pipeline in PIPELINES} - {text}
    for output in outputs:
        verify(output, version)
    return outputs


@pytest.mark.sampled(12)
@pytest.mark.parametrize("line", PRODUCERS)
def test_producers(line):
    text = produced(line)  # Debian's rustc has LLVM 14, with typed pointers, and rustup's has not.
    assert check_every_pipeline(text, 22 if " ptr %" in text else 14)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_the_filecheck_cases_verify(path):
    check_every_pipeline(path.read_text())


@pytest.mark.parametrize("seed", range(3))
def test_random_instructions(seed):
    check_every_pipeline(llvm("llvm-stress", f"-seed={seed}", "-size=300", text=""))


TWOS = {
    **dict.fromkeys(("half", "bfloat", "float", "double"), "2.0"),
    "x86_fp80": "0xK40008000000000000000",
    "fp128": "0xL00000000000000004000000000000000",
}


@pytest.mark.parametrize("type_", TWOS)
def test_values(type_):
    """LLVM folds the calls, so this needs no hardware for the type."""
    text = re.sub(r"\bT\b", type_, (DATA / "values.ll.in").read_text()).replace("TWO", TWOS[type_])
    if type_ == "bfloat":  # LLVM does not fold its fabs.
        text = re.sub(r"define \w+ @absolute[^}]*}", "", text)
    for name in re.findall(r"define \w+ @(\w+)", text):
        for index, numbers in enumerate(((2, 3, -5), (-1, -3, 4))):
            text += f"define i32 @run_{name}{index}() {{\n"
            text += "".join(f"%x{i} = sitofp i32 {n} to {type_}\n" for i, n in enumerate(numbers))
            text += f"%r = call {type_} @{name}({type_} %x0, {type_} %x1, {type_} %x2)\n"
            text += f"%i = fptosi {type_} %r to i32\nret i32 %i\n}}\n"

    def results(text):
        return re.findall(r"ret i32 (-?\d+)\n", llvm("opt", "-O2", "-S", text=text))

    expected = results(text)
    assert len(expected) == text.count("@run_")
    outputs = {transform(text, pipeline)[0] for pipeline in PIPELINES} - {text}
    assert outputs
    for output in outputs:
        assert results(output) == expected


@pytest.mark.parametrize("flags", ["-O0", "-O0 -g", "-O2", "-O2 -fno-math-errno"])
@pytest.mark.parametrize("contract", ["on", "fast"])
def test_guards(flags, contract):
    text = produced(f"clang-22 guarded.c {X86} -march=haswell -ffp-contract={contract} {flags}")
    functions = Outline(transform(text)[0]).functions
    assert [each.name for each in functions if "@llvm.fma" in each.body] == ["fused"]


def edited(*pairs):
    text = PLAIN
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def with_line(line):
    return edited("  ret", f"  {line}\n  ret")


NUMBERED = edited("%p = ", "", "%r = ", "", "%p", "%1", "%r", "%2")
BY_HAND = {
    "tabs": edited(" = ", "\t=\t", "define ", "define\t"),
    "tight": edited(" = ", "=", ", ", ",", "float %", "float%", ") {", "){", "\n  ", "\n"),
    "comments": edited("\n", ' ; "{ %p = define (\n'),
    "indented": edited("define", "  define", "\n}", "\n  }"),
    "long header": edited(", float %b", ",\n  float %b", ") {", ")\n{"),
    "no last newline": PLAIN.strip(),
    "after a declaration": "declare void @g() " + PLAIN,
    "after a function": "define void @g() { ret void } " + PLAIN,
    "label on the line": edited("  %p =", "entry: %p =", "  ret", "  br label %end\nend: ret"),
    "needless quotes": edited("%p =", '%"\\70" =', "%r =", '%"r" ='),
    "unnamed results": NUMBERED,
    "unnamed, where gaps are allowed": "declare void @g(ptr captures(none))\n" + NUMBERED,
    "unnamed call": with_line("call i32 @g()\n  store i32 %1, ptr %to") + "declare i32 @g()\n",
    "unnamed block": with_line("br label %1"),
    "name taken": edited("fadd", "fsub", "%b", "%neg.0"),
    "declared in a comment": PLAIN + "; declare float @llvm.fma.f32(float, float, float)\n",
    "declared oddly": PLAIN + 'declare\tfloat\n  @"llvm.fma.f32"(float, float, float)\n',
    "words in a string": '@s = constant [17 x i8] c" define x #dbg_ {"\n' + NUMBERED,
    "inline metadata": edited("%p, %a", "%p, %a, !fpmath !{float 2.5}"),
    "unreachable cycle": edited(
        "\n}",
        "\nx:\n  %e = phi float\n  %n = fneg fast float %n\n  %m = fmul fast float %n, %s\n"
        "  %s = fadd fast float %m, %s\n  indirectbr ptr %to, []\n}",
    ),
    "odd vectors": with_line(
        "store <2 x i24> <i24 -1, i24 7>, ptr %to\n  store <2 x i1> <i1 true, i1 false>, ptr %to"
    ),
}


@pytest.mark.parametrize("name", BY_HAND)
def test_hand_written_ir_is_fused(name):
    output, remarks = transform(BY_HAND[name])
    assert remarks[0]["applied"] and "@llvm.fma.f32(float %a" in output
    assert not re.search(r"fmul contract float ?%a", output)


@pytest.mark.sampled(3)
@pytest.mark.parametrize("name", BY_HAND)
def test_hand_written_ir_verifies(name):
    verify(BY_HAND[name])
    for output in {transform(BY_HAND[name], pipeline)[0] for pipeline in PIPELINES}:
        verify(output)


def test_what_an_old_llvm_needs():
    assert "keeps the numbering" in transform(BY_HAND["words in a string"])[0]
    assert "\ndeclare float @llvm.fma.f32" in transform(BY_HAND["declared in a comment"])[0]


@pytest.mark.parametrize(
    "use",
    [
        '%x = atomicrmw fadd ptr %to, float %"p" monotonic',
        "%x = future_op float %p",
        "%x = load float, ptr %to, future float %p",
        "call void @g(metadata float %p)",
        'call void @g() [ "keep"(float %p) ]',
    ],
)
def test_a_use_in_unknown_syntax_keeps_the_product(use):
    assert "%p = fmul" in transform(with_line(use), EAGER)[0]


@pytest.mark.parametrize(
    ("constant", "addend"),
    [
        ("f0x40400000", "float -3.000000e+00)"),
        ("+inf", "float 0xFFF0000000000000)"),
        ("-nan(0x1)", "float -nan(0x1)"),
        ("0x1.8p+1", "float -3.000000e+00)"),
    ],
)
def test_constants_of_newer_llvms(constant, addend):
    assert addend in transform(edited("fadd", "fsub", "%p, %a", f"%p, {constant}"))[0]


@pytest.mark.parametrize("callee", ["@llvm.fmuladd", '@"llvm.fmuladd.f32"'])
def test_other_spellings_of_an_intrinsic(callee):
    call = f"call float {callee}(float %a, float %b, float %a), !tbaa !0, !fpmath !1"
    text = edited("  %p = fmul contract float %a, %b\n", "", "fadd contract float %p, %a", call)
    assert transform(text)[0].count("@llvm.fma.f32") == 2
    assert re.search(r"%r = fadd [^!]*, !fpmath !1\n", transform(text, "unfuse-fma")[0])


UNSUPPORTED = {
    "one line": PLAIN.replace("\n", " ") + "\n",
    "one line, then a brace": PLAIN.replace("\n", " ") + "\nattributes #0 = {\n  nounwind\n}\n",
    "body on the header's line": edited("{\n", "{") + "!0 = !{\n}\n",
    "brace on the last line": edited("\n}", " }"),
    "two results on a line": edited("%b\n", "%b"),
    "two calls on a line": with_line("call void @g() call void @h(float %p)"),
    "result after a call": with_line("call void @g() %x = freeze float %p"),
    "broken line": edited("%p, %a", "%p,\n  %a"),
    "block comment": with_line("/*\n  %x = fneg float %a\n  */"),
    "unknown flag": edited("fadd contract", "fadd contract future"),
    "bundle": with_line('%x = call float @llvm.fma.f32(float %a, float %a, float %a) [ "fp"() ]'),
    "deep type": with_line(f"%x = alloca {'{' * 40}{'}' * 40}"),
}


@pytest.mark.parametrize("name", UNSUPPORTED)
def test_what_cannot_be_followed_is_left_with_a_warning(name):
    other = PLAIN.replace("@f", "@other")
    with pytest.warns(UserWarning, match=r"<text>:\d+:\d+: warning: function 'f' is left as it is"):
        output, remarks = transform(UNSUPPORTED[name] + other)
    assert output.startswith(UNSUPPORTED[name]) and len(remarks) == 1


def test_line_endings_and_other_bytes(tmp_path):
    def through(data):
        (tmp_path / "in.ll").write_bytes(data)
        done = command("fma-opt", tmp_path / "in.ll", "-p", "fuse-fma", "-o", tmp_path / "out.ll")
        assert (done.returncode, done.stderr) == (0, "")
        return (tmp_path / "out.ll").read_bytes()

    data = b"; caf\xe9 \x0c\n" + b"".join(path.read_bytes() for path in CASES[:2])
    output = through(data)
    assert output != data and output.startswith(b"; caf\xe9 \x0c\n")
    assert through(data.replace(b"\n", b"\r\n")) == output.replace(b"\n", b"\r\n")
    assert through(b"\xef\xbb\xbf" + data) == output


def test_only_the_site_changes():
    text = edited("  ret float %r", "  ret   float %r ; odd")
    assert transform(text)[0].splitlines() == [
        text.splitlines()[0],
        "  %r = call contract float @llvm.fma.f32(float %a, float %b, float %a)",
        *text.splitlines()[3:],
        "declare float @llvm.fma.f32(float, float, float)",
    ]


@pytest.mark.sampled(3)
@pytest.mark.parametrize("seed", range(4))
def test_damaged_files_give_a_result_or_a_clean_error(seed):
    rng = random.Random(seed)
    texts = [path.read_text() for path in CASES]
    texts.append(re.sub(r"\bT\b", "float", (DATA / "values.ll.in").read_text()))
    for _ in range(100):
        words = re.findall(r"[%@!\w.]+|\s+|.", re.sub(r"(?m)^;.*\n", "", rng.choice(texts)))
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(words))
            words[at : at + rng.randint(0, 2)] = rng.choices(words, k=rng.randint(0, 1))
        text = "; damaged\n" + "".join(words[: rng.choice([None, None, None, at])])
        try:
            with warnings.catch_warnings(action="ignore"):
                transform(text, rng.choice(PIPELINES))
        except ValueError as error:
            assert re.match(r"<text>:\d+:\d+: error: ", str(error)), text


LONG = (
    *("a", "1", " ", "\n", "(", "{;", '"', "%a ", "@a", ", !a !1", ".f32", "define ", "declare "),
    *("attributes #0 = ", "uselistorder ", "} ", "@llvm.fma.x ", "\\"),
)


@pytest.mark.sampled(4)
@pytest.mark.parametrize("piece", LONG)
def test_long_lines_take_linear_time(piece):
    """A quadratic search would take minutes."""
    long = piece * (100_000 // len(piece))
    located = edited("%p, %a", "%p, %a, !dbg !0")
    start = time.process_time()
    for text in (
        f'@s = constant [1 x i8] c"{long}"\n{PLAIN}',
        f"{PLAIN}; {long}",
        f"{PLAIN}define void @g() {long}",
        with_line(f"call void @llvm.x{long}.y()"),
        edited("%p, %a", f"%p, %a{long}, !b !{{}}"),
        f"{located}!0 = !DILocation({long})\n",
    ):
        try:
            with warnings.catch_warnings(action="ignore"):
                transform(text)
        except ValueError as error:
            assert ": error: " in str(error)
    assert time.process_time() - start < 5


def test_errors(tmp_path):
    with pytest.raises(ValueError, match="<text>:1:1: error: the function has no closing brace"):
        transform(PLAIN[:-2])
    with pytest.raises(ValueError, match="<text>:1:6: error: a line ends in CR alone"):
        transform("; why\r" + PLAIN)
    with pytest.raises(ValueError, match="'cse' runs on MLIR"):
        transform(PLAIN, "cse")
    (tmp_path / "a b.bc").write_bytes(b"BC\xc0\xde\x35\x14")
    done = command("fma-opt", "a b.bc", cwd=tmp_path)
    assert done.returncode == 1 and "llvm-dis 'a b.bc' -o -" in done.stderr


def test_transform_takes_mlir_too():
    output, remarks = transform((ROOT / "examples/axpy.mlir").read_text())
    assert "math.fma" in output and [each["reason"] for each in remarks] == ["fused"]


def test_report(tmp_path):
    (tmp_path / "plain.ll").write_text(PLAIN)
    done = command("fma-report", tmp_path, "-p", "fuse-fma", "--json")
    (function,) = json.loads(done.stdout)["functions"]
    assert (function["before"]["arithmetic"], function["after"]["arithmetic"]) == (2, 1)
