"""Each listed line gives the bits of an unfused build, whatever is edited around it."""

import os
import random
import subprocess
from pathlib import Path

import pytest

from fma_tools.keep.format import add_to_list
from fma_tools.keep.lists import Place
from support import command, installed, runs_haswell, seeds

COMPILERS = {
    "gcc": ["gcc", "-march=haswell"],
    "gcc-aarch64": ["aarch64-linux-gnu-gcc", "-static"],
    "clang": ["clang-22", "-march=haswell"],
}
FILES = ("one.c", "two.c", "one.h", "two.h")
FUNCTIONS = 12
# `@` is a site. Each function computes one, so that its result is that of the site's line.
SHAPES = (
    "  return @;",
    "  double t = @;\n  return -t;",
    "  return __builtin_fabs(@);",
    "  double t = c;\n  if (n & 1)\n    t = @;\n  return t;",
    "  double t = c;\n  switch (n % 7) {\n  case 0: t = a; break;\n  case 1: t = b / 3; break;\n"
    "  case 2:\n  case 5:\n    t = @;\n    break;\n  case 3: t = a / b; break;\n"
    "  case 4: t = b - c; break;\n  }\n  return t;",
    "  double x[19], y[19];\n  for (int i = 0; i < 19; i++) x[i] = a / (i + 1);\n"
    "  for (int i = 0; i < 19; i++) {\n    double a = x[i];\n    y[i] = @;\n  }\n"
    "  return y[n % 19];",
)
SITES = ("a * b + c", "c - a * b", "a * b - c * c", "a * 2.7\n      + c", "c +\n      a * a")
MAIN = """\
#include <stdio.h>
{declarations}
int main(void) {{
  double (*functions[])(double, double, double, int) = {{{names}}};
  for (unsigned f = 0; f < sizeof functions / sizeof *functions; f++, puts(""))
    for (int n = 0; n < 200; n++)
      printf("%a ", functions[f]((n + 1) / 7.3, 11.9 / (n + 3), (n - 90) / 61.7, n));
}}
"""
SIGNATURE = "double {}(double a, double b, double c, int n)"


class Program:
    """Functions in two sources and their headers. `$` marks the operator of each one's site."""

    def __init__(self, rng):
        self.rng, self.order = rng, list(range(FUNCTIONS))
        self.files = [rng.choice(FILES) for _ in self.order]
        self.bodies = []
        for _ in self.order:
            site = rng.choice(SITES)
            at = max(site.find("+"), site.find("-"))
            self.bodies.append(rng.choice(SHAPES).replace("@", f"{site[:at]}${site[at:]}"))

    def write(self):
        """Write the files, and return the place of each function's site."""
        texts = {name: f'#include "{name[:-1]}h"\n' if name[-1] == "c" else "" for name in FILES}
        places = {}
        for index in self.order:
            name, head = self.files[index], SIGNATURE.format(f"f{index}")
            if name.endswith(".h"):
                texts[name[:-1] + "c"] += f"{head} {{ return g{index}(a, b, c, n); }}\n"
                head = "static inline " + SIGNATURE.format(f"g{index}")
            before, after = f"{texts[name]}{head} {{\n{self.bodies[index]}\n}}\n".split("$")
            lines = before.split("\n")
            places[index] = Place(os.path.realpath(name), len(lines), len(lines[-1]) + 1)
            texts[name] = before + after
        names = [f"f{index}" for index in range(FUNCTIONS)]
        declarations = "".join(SIGNATURE.format(name) + ";" for name in names)
        texts["main.c"] = MAIN.format(declarations=declarations, names=", ".join(names))
        for name, text in texts.items():
            Path(name).write_text(text)
        return places

    def edit(self, index):
        """Change the text around one function's site, and not what it computes."""
        rng, body = self.rng, self.bodies[index]
        self.bodies[index] = rng.choice(
            [
                "\n" * rng.randint(1, 9) + body,
                body.replace("  ", "\t").replace(" * ", "*"),
                body.replace("$", "/* The sum. */ $"),
                body.replace("$", "\n$"),
                body.replace("\n      ", " "),
                body,
            ]
        )
        if rng.random() < 0.5:
            rng.shuffle(self.order)


def results(compiler, *flags, launcher=()):
    """What each function gives, as one line of text."""
    name, *target = COMPILERS[compiler]
    argv = [installed(name), *target, *flags, "main.c", "one.c", "two.c", "-o", "test"]
    if launcher:
        done = command(*launcher, *argv)
    else:
        done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    emulator = [installed("qemu-aarch64")] if "aarch64" in compiler else []
    return subprocess.check_output([*emulator, "./test"], text=True).splitlines()


@pytest.mark.parametrize("seed", seeds(3, 25))
@pytest.mark.parametrize("compiler", COMPILERS)
def test_listed_lines_give_the_bits_of_an_unfused_build(compiler, seed, tmp_path, monkeypatch):
    runs_haswell()
    monkeypatch.chdir(tmp_path)
    rng = random.Random(seed)
    program, listed = Program(rng), rng.sample(range(FUNCTIONS), 3)
    places = program.write()
    # Another compiler may have written the list, and given another column, or none.
    columns = {index: rng.choice([places[index].column, 0, 3]) for index in listed}
    add_to_list("k", [places[index]._replace(column=columns[index]) for index in listed])
    for index in [rng.choice(listed), *rng.sample(range(FUNCTIONS), 3)]:
        program.edit(index)
    program.write()
    flags = [rng.choice(["-O2", "-O3"]), *rng.choice([[], ["-g"], ["-ffp-contract=fast"]])]
    unfused = results(compiler, *flags, "-ffp-contract=off")
    fused = results(compiler, *flags)
    kept = results(
        compiler, *flags, launcher=["fma-cc", "-p", "fuse-fma{guard=off}", "--keep", "k"]
    )
    assert any(fused[index] != unfused[index] for index in listed)
    assert [index for index in listed if kept[index] != unfused[index]] == []
