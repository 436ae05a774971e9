"""Running LLVM 22's tools."""

import re
import subprocess
import sys

_TO_LLVM = (
    "--lower-affine",
    "--convert-linalg-to-loops",
    "--convert-scf-to-cf",
    "--convert-func-to-llvm=use-bare-ptr-memref-call-conv",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)


def run(*command: str, text: str = "") -> str:
    try:
        done = subprocess.run(command, input=text, capture_output=True, text=True)
    except FileNotFoundError:
        sys.exit(f"error: {command[0]} is not installed")
    if done.returncode != 0:
        sys.exit(f"error: {command[0]} failed:\n{done.stderr}")
    if command[0].endswith("fma-cc"):
        sys.stderr.write(done.stderr)  # A warning may mean that no pass has run.
    return done.stdout


def llvm_ir(mlir: str) -> str:
    return run(
        "mlir-translate-22", "--mlir-to-llvmir", text=run("mlir-opt-22", *_TO_LLVM, text=mlir)
    )


def host_cpu() -> str:
    return str(re.findall(r"Host CPU: (\S+)", run("llc-22", "--version"))[0])
