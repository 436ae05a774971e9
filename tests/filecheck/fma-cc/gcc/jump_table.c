// A switch with listed lines jumps where it should, and gives the bits of an unfused build.
// RUN: rm -rf %t.* && mkdir %t.in && cd %t.in
// RUN: grep -n '^  case' %s | sed 's|:.*||; s|^|%s:|' > fma.keep
// RUN: aarch64-linux-gnu-gcc -O2 -static -ffp-contract=off %s -o off && qemu-aarch64 ./off > off.txt
// RUN: fma-cc --keep fma.keep aarch64-linux-gnu-gcc -O2 -static %s -o kept
// RUN: ulimit -c 0; timeout 10 qemu-aarch64 ./kept > kept.txt; diff off.txt kept.txt
#include <stdio.h>
#define POLY(a, b, c, d) return (((x + a) * x + b) * x + c) * x + d
__attribute__((noinline)) double fit(int k, double x) {
  switch (k) {
  case 0: POLY(1.0, 2.0, 3.0, 4.0);
  case 1: POLY(2.0, 3.0, 4.0, 5.0);
  case 2: POLY(3.0, 4.0, 5.0, 6.0);
  case 3: POLY(4.0, 5.0, 6.0, 7.0);
  case 4: POLY(5.0, 6.0, 7.0, 8.0);
  case 5: POLY(6.0, 7.0, 8.0, 9.0);
  case 6: POLY(7.0, 8.0, 9.0, 10.0);
  case 7: POLY(8.0, 9.0, 10.0, 11.0);
  case 8: POLY(9.0, 10.0, 11.0, 12.0);
  case 9: POLY(10.0, 11.0, 12.0, 13.0);
  case 10: POLY(11.0, 12.0, 13.0, 14.0);
  case 11: POLY(12.0, 13.0, 14.0, 15.0);
  }
  return 0;
}
int main(void) {
  setbuf(stdout, 0);
  for (int k = 0; k < 12; k++) printf("%d %.17g\n", k, fit(k, 0.1));
}
// REQUIRES: aarch64
