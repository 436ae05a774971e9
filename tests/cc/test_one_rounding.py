"""Random programs of two files, in which equal arguments must give equal bits everywhere."""

import random
import subprocess

import pytest

from support import BIN, installed, llvm_tool, runs_haswell, seeds

pytestmark = pytest.mark.slow

ARGUMENTS = "T a, T b, T c"
USES = """
// Each function applies F to (a, b, c), and gives the result in *out.
template <class T> __attribute__((noinline))
void cold_F_SUFFIX(T *out, T a, T b, T c) {
  *out = F(a, b, c);
}
template <class T> __attribute__((noinline))
void hot_F_SUFFIX(T *__restrict out, const T *a, T b, T c, int n) {
  for (int i = 0; i < n; i++) out[i] = F(a[i], b, c);
}
template <class T> __attribute__((noinline))
void invariant_F_SUFFIX(T *__restrict out, const T *all, T a, T b, T c, int n) {
  for (int i = 0; i < n; i++) out[i] = all[i] < 1e30 ? F(a, b, c) : F(all[i], c, b);
}
template <class T> __attribute__((noinline))
void carried_F_SUFFIX(T *out, T a, const T *b, T c, int n) {
  for (int i = 0; i < n; i++) out[i] = a = F(a, b[i], c);
}
"""
CALLS = {
    "cold": "cold_F_SUFFIX(out, a, b, c);",
    "hot": "hot_F_SUFFIX(out, as, b, c, n);",
    "invariant": "invariant_F_SUFFIX(out, as, a, b, c, n);",
    "carried": "carried_F_SUFFIX(out, a, bs, c, n);",
    "constant": "if (row == 0) out[0] = F(T(0.7), T(0.3), T(-0.21));"
    " else cold_F_SUFFIX(out, a, b, c);",
}
FRAME = """
  { T out[37], as[37], bs[37], a = given[0], b = given[1], c = given[2];
    for (int i = 0; i < 37; i++) as[i] = a, bs[i] = b;
    CALL
    // The last element of a vectorised loop comes from its scalar remainder.
    results[NUMBER].push_back(out[0]), results[NUMBER].push_back(out[LAST]); }
"""
MAIN = """
#include <cstdio>
#include <cstring>
#include <vector>
void one(std::vector<double> *, const double *, int, int);
void two(std::vector<double> *, const double *, int, int);
int main() {
  for (int row = 0; row < 60; row++) {
    std::vector<double> results[16];
    double given[] = {0.7 + row * 0.113, 0.3 + row * 0.057, -0.21 - row * 0.171};
    one(results, given, row, 37), two(results, given, row, 37);
    for (int f = 0; f < 16; f++)
      for (double each : results[f])
        if (std::memcmp(&each, &results[f][0], sizeof each))
          return std::printf("f%d differs\\n", f), 1;
  }
}
"""


def expression(rng, depth):
    if depth == 0:
        return rng.choice(["a", "a", "b", "c", f"T({rng.randint(1, 99) / 70:.4})"])
    product = f"{expression(rng, depth - 1)} * {rng.choice('abc')}"
    other = rng.choice([expression(rng, depth - 1), f"{rng.choice('abc')} * {rng.choice('abc')}"])
    return "(" + f" {rng.choice('+-')} ".join(rng.sample([product, other], 2)) + ")"


def definition(rng, number, type_):
    body = f"{{ T t = {expression(rng, 1)}; return {expression(rng, rng.randint(1, 3))} * b + t; }}"
    if rng.random() < 0.5:
        return f"template <class T> T f{number}({ARGUMENTS}) {body}\n"
    text = f"{rng.choice(['static', 'static inline', 'inline'])} T f{number}({ARGUMENTS}) {body}\n"
    return text.replace("T", type_)


def write_program(rng, folder):
    """Functions 0 to 2 are in a header. Each file has three more of its own."""
    types = [rng.choice(["float", "double"]) for _ in range(9)]
    (folder / "shared.h").write_text("".join(definition(rng, n, types[n]) for n in range(3)))
    for name, own in (("one", range(3, 6)), ("two", range(6, 9))):
        text = '#include <vector>\n#include "shared.h"\n'
        text += "".join(definition(rng, number, types[number]) for number in own)
        body = ""
        for number in (*range(3), *own):
            frames = (
                FRAME.replace("CALL", CALLS[kind]).replace(
                    "LAST", "36" if kind in ("hot", "invariant") else "0"
                )
                for kind in rng.sample(sorted(CALLS), rng.randint(2, 3))
            )
            uses = f"{USES}@{{ using T = {types[number]}; {''.join(frames)} }}\n"
            uses = uses.replace("SUFFIX", name).replace("NUMBER", str(number))
            templates, calls = uses.replace("F", f"f{number}").split("@")
            text, body = text + templates, body + calls
        heading = f"void {name}(std::vector<double> *results, const double *given, int row, int n)"
        (folder / f"{name}.cpp").write_text(f"{text}{heading} {{\n{body}}}\n")


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    runs_haswell()
    installed("ld.lld-22")
    path = tmp_path_factory.mktemp("driver") / "main.o"
    command = [llvm_tool("clang++"), "-ffp-contract=off", "-xc++", "-c", "-", "-o", path]
    subprocess.run(command, input=MAIN, text=True, check=True)
    return path


def outcome(folder, driver, launcher, flags):
    sources = [folder / "one.cpp", folder / "two.cpp", driver]
    compiler = [*launcher, llvm_tool("clang++"), "-march=haswell", *flags.split()]
    subprocess.run([*compiler, *sources, "-o", folder / "program"], check=True)
    return subprocess.run([folder / "program"], capture_output=True, text=True)


SETTINGS = [
    f"-O{level} -ffp-contract={contract} {lto}"
    for level in (2, 3, 1)
    for lto in ("", "-flto -fuse-ld=lld")
    for contract in ("on", "fast")
]


@pytest.mark.parametrize("seed", seeds(len(SETTINGS), 5 * len(SETTINGS)))
def test_equal_arguments_give_equal_bits(tmp_path, driver, seed):
    write_program(random.Random(seed), tmp_path)
    done = outcome(tmp_path, driver, [BIN / "fma-cc"], SETTINGS[seed % len(SETTINGS)])
    assert (done.returncode, done.stdout) == (0, "")


def test_the_programs_show_a_compiler_that_rounds_copies_differently(tmp_path, driver):
    def differs(seed):
        write_program(random.Random(seed), tmp_path)
        return "differs" in outcome(tmp_path, driver, [], "-O2 -ffp-contract=fast").stdout

    assert any(map(differs, range(3)))
