// GCC fuses `h - qh`, which makes an exact remainder wrong. The checker calls that harm.
// RUN: gcc -O2 -march=haswell -DMAIN %s -lm -o %t.gcc && ! %t.gcc
// RUN: clang-22 -O1 -ffp-contract=fast -g -S -emit-llvm %s -o %t.ll
// RUN: fma-check %t.ll --at a=1048500,b=1048423,p=1048573 > %t.out; test $? = 1 && grep 'HARM: lost digits' %t.out

#include <math.h>

static inline void halves(float a, float *high, float *low) {
  float c = 4097.f * a;
  *high = c - (c - a);
  *low = a - *high;
}

static inline void exact(float a, float b, float *high, float *low) {
  float ah, al, bh, bl;
  halves(a, &ah, &al);
  halves(b, &bh, &bl);
  *high = a * b;
  *low = al * bl - (((*high - ah * bh) - al * bh) - ah * bl);
}

float mulmod(float a, float b, float p) {
  float h, l, qh, ql;
  exact(a, b, &h, &l);
  exact(floorf(h / p), p, &qh, &ql);
  float r = (h - qh) + (l - ql);
  return r < 0 ? r + p : r >= p ? r - p : r;
}

#ifdef MAIN
int main(void) {
  volatile float a = 1048500, b = 1048423, p = 1048573;
  return mulmod(a, b, p) != 10950;
}
#endif
// REQUIRES: llvm, gcc, haswell
