// A listed sum raises no exception in the lanes that a condition turns off.
// RUN: rm -rf %t.* && mkdir %t.in && cd %t.in
// RUN: echo "%s:$(grep -n 'KEPT$' %s | cut -d: -f1)" > fma.keep
// RUN: aarch64-linux-gnu-gcc -O3 -march=armv8.2-a+sve -static %s -lm -o on && qemu-aarch64 ./on
// RUN: aarch64-linux-gnu-gcc -O3 -march=armv8.2-a+sve -static -ffp-contract=off %s -lm -o off && qemu-aarch64 ./off
// RUN: fma-cc --keep fma.keep aarch64-linux-gnu-gcc -O3 -march=armv8.2-a+sve -static %s -lm -o kept && qemu-aarch64 ./kept
#include <fenv.h>
__attribute__((noipa)) void add_squares(double *restrict y, double *restrict x, int n) {
  for (int i = 0; i < n; i++) {
    double a = x[i], b = y[i];
    y[i] = a < 1e100 ? b + a * a : b; // KEPT
  }
}
int main(void) {
  double x[8] = {1, 2, 1e300, 4}, y[8] = {0};
  add_squares(y, x, 8);
  return fetestexcept(FE_OVERFLOW) != 0;
}
// REQUIRES: aarch64
