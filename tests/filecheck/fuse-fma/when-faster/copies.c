// REQUIRES: llvm
// RUN: fma-cc --remarks clang-22 -O2 -march=znver3 -S %s -o - 2>%t | filecheck %s
// RUN: fma-cc --remarks -p fuse-fma clang-22 -O2 -march=znver3 -S %s -o - 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY < %t

static double step(double sum, double x, double c) { return sum * x + c; }
static double accumulate(double sum, double a, double b) { return sum + a * b; }

// The loop is faster fused, so the lone copy is fused too.
// CHECK: one_step:
// CHECK-NOT: ret
// CHECK: vfmadd
double one_step(double sum, double x, double c) { return step(sum, x, c); }
double horner(const double *c, double x, long n) {
  double sum = 0;
  for (long i = 0; i < n; i++)
    sum = step(sum, x, c[i]);
  return sum;
}

// This loop is faster unfused.
// CHECK: one_term:
// CHECK-NOT: vfmadd
// WHY: another copy of this expression stays unfused{{.*}}[copy]
double one_term(double sum, double a, double b) { return accumulate(sum, a, b); }
double dot(const double *a, const double *b, long n) {
  double sum = 0;
  for (long i = 0; i < n; i++)
    sum = accumulate(sum, a[i], b[i]);
  return sum;
}
