import os
import platform
import shutil
import sys
from pathlib import Path

import lit.formats

config = globals()["config"]
config.name = "fma-opt"
# RUN lines are bash.
config.test_format = lit.formats.ShTest(execute_external=True, force_execute_external=True)
config.suffixes = [".mlir", ".ll", ".c", ".cpp", ".cu", ".f90"]
config.excludes = ["after"]
installed = os.path.dirname(sys.executable)
served = os.environ.get("FMA_TEST_BIN", installed)  # See support/warm.py.
config.environment["PATH"] = os.pathsep.join([served, installed, os.environ["PATH"]])

# What a test may name under REQUIRES. In CI, a missing tool fails the test.
TOOLS = {
    "llvm": "mlir-opt-22 clang-22 llc-22",
    "flang": "flang-22",
    "gcc": "gcc g++ gfortran",
    "aarch64": "aarch64-linux-gnu-gcc qemu-aarch64",
    "ccache": "ccache",
    "bear": "bear",
    "cmake": "cmake make",
    "lld": "ld.lld-22",
    "spirv": "mlir-opt-22 mlir-translate-22 spirv-val",
}
for feature, names in TOOLS.items():
    if all(map(shutil.which, names.split())) or os.environ.get("FMA_REQUIRE_TOOLS"):
        config.available_features.add(feature)
if os.environ.get("FMA_THOROUGH"):
    config.available_features.add("thorough")
cpu = Path("/proc/cpuinfo")
if platform.machine() == "x86_64" and cpu.exists() and " avx2 " in cpu.read_text():
    config.available_features.add("haswell")  # Its programs run here.
