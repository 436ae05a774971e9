// A listed ms_abi function preserves its caller's xmm15.
// RUN: rm -rf %t.* && mkdir %t.in && cd %t.in
// RUN: echo "%s:$(grep -n 'KEPT$' %s | cut -d: -f1)" > fma.keep
// RUN: clang-22 -O2 -mfma -DCALLER -c %s -o caller.o
// RUN: gcc -O2 -mfma -ffp-contract=off %s caller.o -o off && ./off
// RUN: fma-cc --keep fma.keep gcc -O2 -mfma %s caller.o -o kept && ./kept
__attribute__((ms_abi)) double f(double a, double b, double c);
#ifdef CALLER
volatile double v[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
int main(void) {
  double a = v[0], b = v[1], c = v[2], d = v[3], e = v[4], g = v[5], h = v[6], i = v[7], j = v[8], k = v[9], l = v[10], m = v[11];
  double r = f(100, 100, 0);
  return r + a + b + c + d + e + g + h + i + j + k + l + m != 10078;
}
#else
__attribute__((ms_abi)) double f(double a, double b, double c) {
  return a * b + c; // KEPT
}
#endif
// REQUIRES: llvm, gcc, haswell
