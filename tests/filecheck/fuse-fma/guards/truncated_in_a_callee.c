// The `integer` guard follows a sum through memory into a callee, whichever way that rounds it.
// RUN: fma-cc -p fuse-fma clang-22 -O1 -march=haswell %s -lm -o %t && %t
#include <math.h>
volatile double q = 0.95, n = 20, first = 14;

__attribute__((noinline)) void cut(double *p) { *p = trunc(*p); }
__attribute__((noinline)) void rank(double *out) { *out = q * n - first; cut(out); }

int main(void) {
  double r;
  rank(&r);
  return r != 5;
}
// REQUIRES: llvm, haswell
