// fma-cc must run its passes on CUDA device code, so that a keep list holds there and the other site still fuses.
// RUN: echo "%s:6" > %t.keep
// RUN: fma-cc -p fuse-fma --keep %t.keep clang-22 -x cuda --cuda-device-only --cuda-gpu-arch=sm_80 -nocudainc -nocudalib -O2 -S %s -o %t.ptx
// RUN: grep 'sub\.rn\.f32' %t.ptx && test "$(grep -c 'fma\.rn\.f32' %t.ptx)" = 1
__attribute__((global)) void k(float *v) {
  v[0] = 1.0f - v[1] * v[2];
  v[3] = v[4] * v[5] + v[6];
}
// REQUIRES: llvm
