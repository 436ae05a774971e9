// REQUIRES: llvm
// RUN: fma-cc clang-22 -O2 -march=znver3 -S %s -o - | filecheck %s
// RUN: fma-cc -p fuse-fma clang-22 -O2 -march=znver3 -S %s -o - | filecheck %s

// On Zen 3 the store stalls FMAs, so fusing all three steps is the slowest choice. The unrolled
// loop must not be timed with other steps fused in each copy, for then all three win their vote.
// CHECK: cubic:
// CHECK-DAG: vmulpd
// CHECK-DAG: vaddpd
// CHECK-DAG: vfmadd{{[0-9]+}}pd
void cubic(const double *x, double *restrict z, double a) {
  for (int i = 0; i < 1024; i++)
    z[i] = 0.3 + x[i] * (0.2 + x[i] * (0.1 + x[i] * a));
}
