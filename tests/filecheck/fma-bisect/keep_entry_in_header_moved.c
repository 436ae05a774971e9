// When a line is added above a kept site in a header, the entry follows the site, and
// so the program still passes.
// RUN: rm -rf %t.d; mkdir %t.d; printf 'static inline double lerp(double u, double s, double l) {\n  return u * s + l;\n}\n' > %t.d/lerp.h
// RUN: fma-bisect -o %t.d/fma.keep -- sh -c 'fma-cc clang-22 -O2 -march=haswell -I%t.d %s -o %t && %t'
// RUN: sed -i '1i // A new comment.' %t.d/lerp.h
// RUN: fma-cc -p fuse-fma --keep %t.d/fma.keep clang-22 -O2 -march=haswell -I%t.d %s -o %t && %t
#include "lerp.h"
int main(void) {
  volatile double u = 0.1, s = 10, l = -1;
  return lerp(u, s, l) != 0;
}
// REQUIRES: llvm, gcc, haswell
