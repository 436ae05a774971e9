// One source expression must round alike wherever it is inlined, as it does under Clang alone,
// fused or not. fma-cc must not fuse one copy and leave the copy in a loop unfused for speed.
// RUN: clang-22 -O2 -march=haswell %s -o %t.plain && %t.plain
// RUN: clang-22 -O2 -march=haswell -ffp-contract=off %s -o %t.off && %t.off
// RUN: fma-cc clang-22 -O2 -march=haswell %s -o %t && %t
// RUN: fma-cc -p fuse-fma clang-22 -O2 -march=haswell %s -o %t && %t

static inline double step(double sum, double a, double b) { return sum + a * b; }

__attribute__((noinline)) double one(double sum, double a, double b) { return step(sum, a, b); }

__attribute__((noinline)) double all(const double *a, const double *b, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum = step(sum, a[i], b[i]);
  return sum;
}

int main(void) {
  double a[100], b[100], sum = 0;
  int wrong = 0;
  for (int i = 0; i < 100; i++) a[i] = 1.0 / (i + 3), b[i] = i % 2 ? i / 7.0 : -i / 7.0;
  for (int i = 0; i < 100; i++) {
    sum = one(sum, a[i], b[i]);
    wrong += sum != all(a, b, i + 1);
  }
  return wrong != 0;
}
// REQUIRES: llvm, haswell
