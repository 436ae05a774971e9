// REQUIRES: llvm
// RUN: fma-cc clang-22 -O2 -march=haswell -S %s -o - | filecheck %s

// Fused, this would be 2^-54.
// CHECK: vxorps %xmm0, %xmm0, %xmm0
double folded(void) {
  double tenth = 0.1;
  return tenth * 10 - 1;
}
