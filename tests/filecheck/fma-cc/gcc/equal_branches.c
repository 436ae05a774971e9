// A listed sum stays unfused although GCC merges it with an equal sum on another line.
// RUN: rm -rf %t.* && mkdir %t.in && cd %t.in
// RUN: echo "%s:$(grep -n 'KEPT$' %s | cut -d: -f1)" > fma.keep
// RUN: gcc -O2 -mfma -ffp-contract=off %s -o off && ./off
// RUN: fma-cc --keep fma.keep gcc -O2 -mfma %s -o kept && ./kept
__attribute__((noipa)) double g(double x) { return x * 1e20; }
__attribute__((noipa)) double f(double a, double b, double c, int k) {
  if (k)
    return g(a * b + c);
  else
    return 2 + g(a * b + c); // KEPT
}
int main(void) { return f(0.1, 10, -1, 0) != 2; }
// REQUIRES: gcc, haswell
