import json

from fma_passes import Reason
from support import ROOT, command, llvm_tool

AXPY = ROOT / "examples/axpy.mlir"


def test_every_refusal_has_a_filecheck_case():
    seen = set()
    for path in (ROOT / "tests/filecheck/fma-opt/remarks").glob("*.mlir"):
        pipeline = path.read_text().split(" -p ")[1].split(" --remarks")[0].strip("'")
        done = command("fma-opt", path, "-p", pipeline, "--remarks-file", "-", "-o", "/dev/null")
        seen |= {json.loads(line)["reason"] for line in done.stdout.splitlines()}
    rewrites = {"unfused", "rsqrt", "regrouped", "distributed", "protected"}
    # The reasons of when=faster have their cases beside its other tests.
    cases = (ROOT / "tests/filecheck/fuse-fma/when-faster").glob("*.*")
    checks = "".join(path.read_text() for path in cases)
    seen |= {reason for reason in Reason if f"[{reason}]" in checks}
    assert set(Reason) - seen == rewrites


def test_remarks_leave_stdout_alone_and_follow_an_op_through_passes(tmp_path):
    pipeline, log = ("-p", "fuse-fma,unfuse-fma,fuse-fma"), tmp_path / "remarks.jsonl"
    done = command("fma-opt", AXPY, *pipeline, "--remarks", "--stats", "--remarks-file", log)
    assert done.stdout == command("fma-opt", AXPY, *pipeline).stdout
    assert done.stderr.count(f"{AXPY}:3:8: remark: ") == 3
    assert "fuse-fma: 2 rewritten, 0 refused\nunfuse-fma: 1 rewritten" in done.stderr
    assert json.loads(log.read_text().splitlines()[0]) == {
        **{"format": 1, "pass": "fuse-fma", "applied": True, "reason": "fused"},
        **{"message": "fused into math.fma", "op": "arith.addf", "cause": None},
        **{"file": str(AXPY), "line": 3, "column": 8, "origin": None},
        "partner": {"op": "arith.mulf", "file": str(AXPY), "line": 2, "column": 8, "origin": None},
    }


def test_places_are_in_the_users_file_after_a_trip_through_mlir_opt():
    llvm_tool("mlir-opt")
    path = ROOT / "tests/data/producers/layernorm_scf_debuginfo.mlir"
    first = command("fma-opt", path, "-p", "fuse-fma", "--remarks").stderr.splitlines()[0]
    assert first.startswith(f"{path}:50:16: remark: ")
    assert first.endswith("(with arith.mulf at 49:16, from layernorm.lin.mlir:45:13)")


def test_an_inlined_op_comes_from_the_callee():
    text = """#callee = loc("dot.py":3:7)
    func.func @f(%a: f32) -> f32 {
      %p = arith.mulf %a, %a : f32
      %r = arith.addf %p, %a : f32 loc(callsite(#callee at "main.py":20:1))
      return %r : f32
    }"""
    arguments = ("-p", "fuse-fma", "--remarks-file", "-", "-o", "/dev/null")
    assert (
        json.loads(command("fma-opt", "-", *arguments, text=text).stdout)["origin"] == "dot.py:3:7"
    )
