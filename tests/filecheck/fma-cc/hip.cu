// On AMD's GPUs, a guard and a keep list hold, and the other site fuses.
// REQUIRES: llvm
// RUN: echo %s:11 > %t.keep
// RUN: fma-cc --keep %t.keep clang-22 -x hip --cuda-device-only --offload-arch=gfx90a -nogpuinc -nogpulib -O2 -S %s -o - | filecheck %s

#define KERNEL extern "C" __attribute__((global)) void
// CHECK: guarded:
KERNEL guarded(double *v, int *n) { *n = (int)(v[1] * v[2] - v[3]); }
// CHECK-NOT: v_fma
// CHECK: kept:
KERNEL kept(double *v) { v[0] = v[1] * v[2] + v[3]; }
// CHECK-NOT: v_fma
// CHECK: open:
// CHECK: v_fma
KERNEL open(double *v) { v[0] = v[1] * v[2] + v[3]; }
