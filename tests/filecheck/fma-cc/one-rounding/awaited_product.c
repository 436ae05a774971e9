// Of two products in one expression, the one that the loop waits for is fused. A product from
// another statement stays rounded. The results show which product each FMA took.
// REQUIRES: llvm, haswell
// RUN: for level in -O1 -O2 -O3; do fma-cc clang-22 $level -march=haswell %s -lm -o %t && %t || exit 1; done
// RUN: clang-22 -O2 -march=haswell %s -lm -o %t && ! %t
#include <math.h>

#define FILTER(name) \
  __attribute__((noinline)) double name(const double *x, int n, double a, double b)

FILTER(sum) {
  double s = 0;
  for (int i = 0; i < n; i++) s = b * x[i] + a * s;
  return s;
}
FILTER(difference) {
  double s = 0;
  for (int i = 0; i < n; i++) s = b * x[i] - 0.9 * s;
  return s;
}
FILTER(two_poles) {
  double last = x[0], older = x[1];
  for (int i = 0; i < n; i++) {
    double next = b * older + a * last;
    older = last, last = next;
  }
  return last;
}
FILTER(two_statements) {
  double s = 0;
  for (int i = 0; i < n; i++) {
    double decayed = a * s;
    s = b * x[i] - decayed;
  }
  return s;
}

static double rounded(double product) {
  volatile double kept = product;
  return kept;
}

int main(void) {
  enum { N = 150 };
  volatile double a = 0.7, b = 0.3;
  double x[N], added = 0, taken = 0, first_fused = 0, unfused = 0;
  for (int i = 0; i < N; i++) x[i] = 1.0 / (i + 7);
  double last = x[0], older = x[1];
  int is_first_fused = 1, is_unfused = 1;
  for (int i = 0; i < N; i++) {
    added = fma(a, added, rounded(b * x[i]));
    taken = fma(-0.9, taken, rounded(b * x[i]));
    double next = fma(a, last, rounded(b * older));
    older = last, last = next;
    if (sum(x, i + 1, a, b) != added) return 1;
    if (difference(x, i + 1, a, b) != taken) return 2;
    if (two_poles(x, i + 1, a, b) != last) return 3;
    first_fused = fma(b, x[i], -rounded(a * first_fused));
    unfused = rounded(b * x[i]) - rounded(a * unfused);
    is_first_fused &= two_statements(x, i + 1, a, b) == first_fused;
    is_unfused &= two_statements(x, i + 1, a, b) == unfused;
  }
  return is_first_fused || is_unfused ? 0 : 4;
}
