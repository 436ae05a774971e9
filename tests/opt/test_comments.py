"""Writing onto the input keeps its comments, each beside the op that it was about."""

import pytest

from support import command, llvm_tool

COMMENTED = """\
// The licence.

// Scales and shifts.
func.func @f(%a: f32, // The input.
             %b: f32) -> f32 {
  // Why this is so.
  %p = arith.mulf %a, %b : f32 // The product.
  %r = arith.subf %p, %b : f32 // The difference.

  "my.note"() {at = #my.url<http://host>, text = "// no comment"} : () -> ()
  return %r : f32
  // Before the brace.
} // After it.
// The end.
"""
FUSED = """\
// The licence.

builtin.module {
  // Scales and shifts.
  func.func @f(%a: f32, // The input.
             %b: f32) -> f32 {
    // Why this is so.
    // The product.
    %neg = arith.negf %b : f32
    %r = math.fma %a, %b, %neg : f32 // The difference.

    "my.note"() {at = #my.url<http://host>, text = "// no comment"} : () -> ()
    return %r : f32
    // Before the brace.
  } // After it.
}
// The end.
"""


def in_place(tmp_path, text, *options, name="kernel.mlir"):
    (path := tmp_path / name).write_bytes(text.encode())
    done = command("fma-opt", path, "-o", path, *options)
    assert done.returncode == 0, done.stderr
    return path.read_text()


@pytest.mark.parametrize("text", [COMMENTED, "\ufeff" + COMMENTED.replace("\n", "\r\n"), FUSED])
def test_each_comment_stays_in_its_place(tmp_path, text):
    assert in_place(tmp_path, text, "-p", "fuse-fma") == FUSED


def test_the_input_is_known_under_another_name(tmp_path):
    (path := tmp_path / "kernel.mlir").write_text(COMMENTED)
    (link := tmp_path / "link.mlir").symlink_to(path)
    assert command("fma-opt", path, "-p", "fuse-fma", "-o", link).returncode == 0
    assert path.read_text() == FUSED


def test_each_chunk_keeps_its_own(tmp_path):
    text = in_place(
        tmp_path, f"{COMMENTED}// -----\n{COMMENTED}", "--split-input-file", "-pfuse-fma"
    )
    assert [chunk.strip() for chunk in text.split("// -----\n")] == [FUSED.strip()] * 2


def test_other_output_has_none_for_filecheck_to_match():
    assert "Why" not in command("fma-opt", "-p", "fuse-fma", text=COMMENTED).stdout


def test_they_stay_in_a_file_that_goes_through_mlir_opt(tmp_path):
    text = """\
func.func @f(%a: f32, %z: complex<f32>) -> f32 {
  // Only mlir-opt reads this op.
  %p = math.clampf %a to [%a, %a] : f32
  %q = arith.mulf %p, %a : f32
  %r = arith.addf %q, %a : f32 // The sum.
  return %r : f32
}
"""
    lines = in_place(tmp_path, text, "-pfuse-fma", "--via", llvm_tool("mlir-opt")).splitlines()
    assert lines[2].strip() == "// Only mlir-opt reads this op."
    assert "math.clampf" in lines[3]
    assert "math.fma" in lines[4] and lines[4].endswith(" // The sum.")


@pytest.mark.parametrize("pipeline", ["cse,canonicalize", "mlir-opt[cse]"])
def test_none_is_lost_to_another_pass(tmp_path, pipeline):
    llvm_tool("mlir-opt")
    text = in_place(tmp_path, COMMENTED, "-p", pipeline)
    comments = [line.rpartition("// ")[2] for line in COMMENTED.splitlines() if line.endswith(".")]
    assert len(comments) == 9
    assert [text.count(f"// {comment}") for comment in comments] == [1] * 9


def test_llvm_ir_keeps_those_of_rewritten_lines(tmp_path):
    text = """\
define float @f(float %a, float %b) {
  %p = fmul contract float %a, %b ; The product.
  %r = fadd contract float %p, %b ; The sum.
  ret float %r
}
"""
    lines = in_place(tmp_path, text, "-p", "fuse-fma", name="kernel.ll").splitlines()
    assert lines[1] == "  ; The product."
    assert "@llvm.fma" in lines[2] and lines[2].endswith(" ; The sum.")


def test_diagnostics_never_replace_the_input(tmp_path):
    (path := tmp_path / "kernel.mlir").write_text("not MLIR")
    done = command("fma-opt", path, "-o", path, "--parsing-diagnostics")
    assert done.returncode == 1 and "cannot write onto the input" in done.stderr
    assert path.read_text() == "not MLIR"
