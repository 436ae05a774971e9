// An entry that a hunt under Clang wrote for a header holds under GCC, whose column differs.
// REQUIRES: gcc, llvm, haswell
// RUN: rm -rf %t.d %t.s; mkdir %t.d; cd %t.d; cp %s digits.h && echo '#include "digits.h"' > main.c
// RUN: fma-bisect -o clang.keep -- sh -c 'fma-cc clang-22 -O2 -march=haswell main.c -o t && ./t'
// RUN: fma-cc --keep clang.keep gcc -O2 -march=haswell main.c -o t && ./t
static inline double append_digit(double value, int digit) {
  value = value * 10 + digit;
  return value;
}
int main(void) {
  volatile double v = 0.3;
  volatile int d = -3;
  return append_digit(v, d) != 0;
}
