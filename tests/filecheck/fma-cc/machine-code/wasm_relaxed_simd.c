// A site that a guard refuses stays apart on WebAssembly too, where -mrelaxed-simd has a
// multiply-add that an engine may fuse.
// RUN: fma-cc -p fuse-fma clang-22 --target=wasm32 -msimd128 -mrelaxed-simd -O2 -S %s -o %t.s
// RUN: grep -q f32x4.mul %t.s && ! grep -q relaxed_madd %t.s
void ranks(int *restrict out, const float *q, const float *n, const float *first) {
  for (int i = 0; i < 64; i++) out[i] = (int)(q[i] * n[i] + first[i]);
}
// REQUIRES: llvm
