// GCC packs two lines of a header into one vector operation. An entry for either line holds.
// RUN: rm -rf %t.* && mkdir %t.in && cd %t.in
// RUN: printf 'static inline void step(double *restrict p, const double *v, double t) {\n  p[0] = v[0] * t + p[0];\n  p[1] = v[1] * t + p[1];\n}\n' > step.h
// RUN: echo step.h:2 > a.keep; fma-cc --keep a.keep gcc -O2 -mfma -I. %s -o a && ./a 0
// RUN: echo step.h:3 > b.keep; fma-cc --keep b.keep gcc -O2 -mfma -I. %s -o b && ./b 1
#include "step.h"
#include <stdio.h>
__attribute__((noipa)) void move(double *restrict p, const double *v, double t) { step(p, v, t); }
int main(int n, char **words) {
  double p[2] = {-1, -1}, v[2] = {0.1, 0.1};
  move(p, v, 10);
  printf("%g %g\n", p[0], p[1]);
  return p[words[1][0] - '0'] != 0;
}
// REQUIRES: gcc, haswell
