// The code tests the rounded product so that the root is safe. Fusing the same product under the
// root defeats that test and gives NaN, so the default must refuse.
// RUN: clang-22 -O2 -march=haswell -ffp-contract=off %s -lm -o %t.off && %t.off
// RUN: fma-cc -p fuse-fma clang-22 -O2 -march=haswell %s -lm -o %t && %t

#include <math.h>

__attribute__((noinline)) float height(float r, float d2) {
  if (d2 > r * r) return 0;
  return sqrtf(r * r - d2);
}

int main(void) {
  volatile float r = 0.1f, d2 = 0.1f * 0.1f;
  return height(r, d2) != 0;
}
// REQUIRES: llvm, haswell
