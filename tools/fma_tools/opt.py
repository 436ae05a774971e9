"""`fma-opt`: xDSL's opt driver with the fusion passes."""

from xdsl.xdsl_opt_main import xDSLOptMain


def main() -> None:
    xDSLOptMain(description="Floating-point fusion for MLIR.").run()
