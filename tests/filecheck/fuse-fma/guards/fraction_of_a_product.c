// The whole part and the fraction of a product must come from the same rounded number.
// 0.7 * 10 rounds to 7 exactly, so its fraction is 0. The unrounded product is a little less.
// REQUIRES: llvm, haswell
// RUN: fma-cc -p fuse-fma clang-22 -O2 -march=haswell %s -lm -o %t && %t
// RUN: clang-22 -O2 -march=haswell %s -lm -o %t.fused && ! %t.fused
#include <math.h>

__attribute__((noinline)) double fraction(double x, double scale) {
  return x * scale - trunc(x * scale);
}

__attribute__((noinline)) double from_nearest(double x, double scale) {
  return x * scale - floor(x * scale + 0.5);
}

__attribute__((noinline)) double by_a_cast(double x, double scale) {
  return x * scale - (long)(x * scale);
}

int main(void) {
  volatile double x = 0.7, scale = 10;
  return fraction(x, scale) != 0 || from_nearest(x, scale) != 0 || by_a_cast(x, scale) != 0;
}
