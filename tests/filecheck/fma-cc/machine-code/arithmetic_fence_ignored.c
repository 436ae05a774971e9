// A product inside __arithmetic_fence is an opt-out in the source. fma-cc leaves it unfused.
// RUN: clang-22 -O2 -march=haswell -ffp-contract=off %s -o %t.off && %t.off
// RUN: fma-cc -p fuse-fma clang-22 -O2 -march=haswell %s -o %t && %t

__attribute__((noinline)) float rest(float a, float b, float c) { return __arithmetic_fence(a * b) - c; }

int main(void) {
  volatile float a = 0.1f, b = 0.7f, p = 0.1f * 0.7f;
  return rest(a, b, p) != 0;
}
// REQUIRES: llvm, haswell
