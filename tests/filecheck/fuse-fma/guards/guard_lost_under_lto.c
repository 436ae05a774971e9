// A guard must hold under -flto as it does without: the variance of one sample stays 0.
// RUN: fma-cc -p fuse-fma clang-22 -O2 -march=haswell %s -lm -o %t.plain && %t.plain
// RUN: fma-cc -p fuse-fma clang-22 -O2 -march=haswell -flto %s -lm -o %t && %t

#include <math.h>

__attribute__((noinline)) double spread(double squares, double sum, double n) {
  double mean = sum / n;
  return sqrt(squares / n - mean * mean);
}

int main(void) {
  volatile double x = 0.7, square = x * x, n = 1;
  return spread(square, x, n) != 0;
}
// REQUIRES: llvm, haswell
