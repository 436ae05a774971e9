#!/bin/sh
set -e
fma-opt "$1" -p 'fuse-fma{guard=off},lower-fma' -o fused.mlir
mlir-opt-22 --convert-to-llvm fused.mlir | mlir-translate-22 --mlir-to-llvmir -o gap.ll
clang-22 -w gap.ll test.c -lm -o test
./test
