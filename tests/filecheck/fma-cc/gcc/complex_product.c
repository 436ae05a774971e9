// A listed complex product stays unfused, although GCC's vectoriser ignores -ffp-contract=off.
// RUN: rm -rf %t.* && mkdir %t.in && cd %t.in
// RUN: echo "%s:$(grep -n 'KEPT$' %s | cut -d: -f1)" > fma.keep
// RUN: aarch64-linux-gnu-gcc -O3 -march=armv8.3-a -fcx-limited-range -ffp-contract=off -fno-tree-vectorize -static %s -o off && qemu-aarch64 ./off
// RUN: fma-cc --keep fma.keep aarch64-linux-gnu-gcc -O3 -march=armv8.3-a -fcx-limited-range -static %s -o kept
// RUN: qemu-aarch64 ./kept
#include <complex.h>
#include <stdio.h>
__attribute__((noipa)) void mul(double complex *restrict o, double complex *a, double complex *b, int n) {
  for (int i = 0; i < n; i++)
    o[i] = a[i] * b[i]; // KEPT
}
int main(void) {
  double complex a[8], b[8], o[8];
  for (int i = 0; i < 8; i++) a[i] = CMPLX(0.1, 0.7), b[i] = conj(a[i]);
  mul(o, a, b, 8);
  printf("%g\n", cimag(o[0]));
  return cimag(o[0]) != 0;
}
// REQUIRES: aarch64
