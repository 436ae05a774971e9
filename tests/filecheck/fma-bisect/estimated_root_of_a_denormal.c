// Under -ffast-math the back end estimates 1/sqrt, which is infinite for a denormal. The hunt
// must name that divide, and not say that a test which always gives one answer is flaky.
// RUN: clang-22 -O2 -march=haswell %s -lm -o %t.exact && %t.exact
// RUN: fma-bisect -- sh -c 'fma-cc clang-22 -O2 -march=haswell -ffast-math -c %s -o %t.o && clang-22 %t.o -lm -o %t && %t' | grep 'float scale = '

#include <math.h>

__attribute__((noinline)) void normalise(float *v) {
  float n = v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
  if (n == 0) return;
  float scale = 1 / sqrtf(n);
  for (int i = 0; i < 3; i++) v[i] *= scale;
}

int main(void) {
  volatile float tiny = 1e-20f;
  float v[3] = {tiny, 0, 0};
  normalise(v);
  volatile union { float value; unsigned bits; } first = {v[0]};
  return (first.bits >> 23 & 255) == 255;
}
// REQUIRES: llvm, gcc, haswell
