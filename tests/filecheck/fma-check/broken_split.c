// Fusion wrecks this split of a double into two halves: the lower half becomes 0.
// That is its value in exact arithmetic, and it is harm all the same.
// RUN: gcc -O2 -march=haswell -ffp-contract=off -DMAIN %s -o %t.off && %t.off
// RUN: gcc -O2 -march=haswell -DMAIN %s -o %t.on && ! %t.on
// RUN: echo '[{"directory": "/", "file": "%s", "command": "gcc -O2 -march=haswell -c %s"}]' > %t.json
// RUN: fma-check %t.json > %t.out; test $? = 1
// RUN: grep 'HARM lost error term' %t.out
__attribute__((noinline)) void halves(double x, double *upper, double *lower) {
  double scaled = x * 134217729.0;
  double excess = scaled - x;
  double top = scaled - excess;
  *upper = top;
  *lower = x - top;
}
#ifdef MAIN
int main(void) {
  volatile double x = 0.7;
  double h[2];
  halves(x, &h[0], &h[1]);
  return h[1] == 0;
}
#endif
// REQUIRES: llvm, gcc, haswell
