// One call of `curve` is folded into a constant, which rounds twice. So the hot copy must too.
// REQUIRES: llvm, haswell
// RUN: for flags in -O1 -O2 '-O3 -ffp-contract=fast'; do fma-cc clang-22 $flags -march=haswell %s -o %t && %t || exit 1; done
// RUN: fma-cc --remarks clang-22 -O2 -march=haswell -S %s -o - 2>%t.why | filecheck %s
// RUN: filecheck %s --check-prefix=WHY < %t.why
// WHY: folded or merged a copy{{.*}}[copy]

static double curve(double x) { return ((0.7 * x - 0.21) * x + 0.3) * x - 0.09; }

// CHECK: apply_curve:
// CHECK-NOT: vfmadd
__attribute__((noinline)) void apply_curve(double *values, int n) {
  for (int i = 0; i < n; i++) values[i] = curve(values[i]);
}

// The near miss: every copy of `slope` is in sight, so all are fused.
static double slope(double x) { return ((0.5 * x + 0.25) * x + 0.1) * x + 0.2; }

// CHECK: one_slope:
// CHECK: vfmadd
double one_slope(double x) { return slope(x); }

// CHECK: apply_slope:
// CHECK: vfmadd
void apply_slope(double *values, int n) {
  for (int i = 0; i < n; i++) values[i] = slope(values[i]);
}

int main(void) {
  double value = 0.3;
  apply_curve(&value, 1);
  return value != curve(0.3);
}
