// LLVM packs the parts of a complex product only if they are plain multiplies and adds.
// REQUIRES: llvm
// RUN: fma-cc --remarks clang-22 -O2 -march=haswell -S %s -o - 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY < %t
// WHY: complex_product.c:15:{{.*}}both parts of this complex product{{.*}}[packed]
typedef struct { double re, im; } Complex;

// CHECK: twiddle:
// CHECK-NOT: vfmadd
// CHECK: vaddsubpd
void twiddle(Complex *x, const Complex *w, const int *at, int n) {
#pragma clang loop vectorize(disable) unroll(disable)
  for (int k = 0; k < n; k++) {
    Complex a = x[k], b = w[at[k]];
    x[k] = (Complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
}

// The near miss: on a recurrence, the FMA shortens the wait.
// CHECK: horner:
// CHECK: vfmadd
double horner(const double *c, double x, int n) {
  double s = 0;
  for (int k = 0; k < n; k++) s = s * x + c[k];
  return s;
}
