// With no failing test, the hunt names the line that makes an output file differ from the unfused one.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: for cc in gcc clang-22; do fma-bisect --compare out.txt -- sh -c "fma-cc $cc -O2 -march=haswell %s -o t && ./t > out.txt" | grep 'return start + ' || exit 1; done
#include <stdio.h>
__attribute__((noinline)) double harmless(double a, double b) { return a * b + 1; }
__attribute__((noinline)) double position(double start, double step, int i) {
  return start + step * i;
}
int main(void) {
  volatile double start = -1, step = 0.1;
  for (int i = 0; i < 20; i++) printf("%.3f %g\n", harmless(step, i), position(start, step, i));
}
// REQUIRES: llvm, gcc, haswell
