"""`--verify-diagnostics` gives the verdicts of `mlir-opt`, and refuses what that passes over."""

import re
import subprocess

import pytest

from support import command, llvm_tool

# The errors of both tools for this op contain "2 operands".
BAD = '%0 = "arith.addf"() : () -> f32'
FLAGS = ("--verify-diagnostics", "--split-input-file")
CASES = [
    ("BAD // expected-error {{operands}}", None),
    ("// expected-error@+1{{operands}}  \nBAD", None),
    ("// expected-error @+1 {{}}\nBAD", None),
    ("BAD\n\n// expected-error @-2 {{operands}}", None),
    ("BAD\n// expected-error @above {{operands}}", None),
    ("// expected-error-re @below {{{{[[:digit:]]+|none}} operands}}\nBAD", None),
    ("// expected-error-re @below {{. operands}}\nBAD", "was not produced"),
    ("// expected-error @below {{{{.*}}}}\nBAD", "was not produced"),
    ("// expected-error @below {{operands}}\n\nBAD", "unexpected error"),
    ("// expected-error @above {{operands}}\nBAD", "was not produced"),
    ("BAD\n// expected-error @below {{operands}}", "was not produced"),
    ("// expected-error @unknown {{operands}}\nBAD", "was not produced"),
    ("// expected-note @+1 {{operands}}\nBAD", "emitted when expecting a 'note'"),
    ("// expected-error-re @+1 {{{{[0-9}}}}\nBAD", "invalid regex"),
    ("// expected-error-re @+1 {{{{[0-9] operands}}\nBAD", "regex with no end"),
    ("BAD // expected-error {{operands}}\n// -----\nBAD", "unexpected error"),
    ("// expected-error @+2 {{2 op}}\nBAD // expected-error {{2 op}}", "not produced"),
]


@pytest.mark.parametrize(("text", "complaint"), CASES)
@pytest.mark.parametrize("tool", ["fma-opt", "mlir-opt"])
def test_both_tools_give_one_verdict(tool, text, complaint):
    text = text.replace("BAD", BAD)
    if tool == "fma-opt":
        done = command(tool, *FLAGS, text=text)
    else:
        done = subprocess.run([llvm_tool(tool), *FLAGS], input=text, capture_output=True, text=True)
    if complaint is None:
        assert (done.returncode, done.stderr) == (0, "")
    else:
        assert done.returncode == 1 and re.search(f"error: .*{complaint}", done.stderr)


@pytest.mark.parametrize("rest", ["@1 {{a}}", "@bellow {{a}}", "2 {{a}}", "{{a}}.", "{{a", "{a}"])
def test_a_misspelt_expectation_is_an_error(rest):
    done = command("fma-opt", *FLAGS, text=f"module {{}}\n// expected-error {rest}\n")
    assert done.returncode == 1
    assert done.stderr.startswith("<stdin>:2:4: error: an expectation must end its line")


def test_a_comment_that_only_mentions_an_expectation_is_none():
    text = f"// expected-error comments are absent.\n// sed 's/expected-error {{{{a}}}}//'\n{BAD}"
    done = command("fma-opt", *FLAGS, text=text)
    assert done.returncode == 0 and done.stdout.startswith("<stdin>:3:6: error: 'arith.addf'")


def test_expectations_are_plain_comments_without_the_flag():
    done = command("fma-opt", text=f"{BAD} // expected-error {{{{operands}}}}")
    assert done.returncode == 1 and done.stderr.startswith("<stdin>:1:6: error: 'arith.addf'")
