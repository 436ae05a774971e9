// The `integer` and `maximum` guards also know the conversions and maxima of x86 and NEON intrinsics.
// RUN: fma-cc -p fuse-fma clang-22 --target=x86_64-linux-gnu -march=haswell -ffreestanding -O2 -S %s -o %t.s && ! grep -q vfm %t.s
// RUN: fma-cc -p fuse-fma clang-22 --target=aarch64-linux-gnu -ffreestanding -O2 -S %s -o %t.s && ! grep -q fmla %t.s
#ifdef __aarch64__
#include <arm_neon.h>
int32x4_t cut(float32x4_t a, float32x4_t b, float32x4_t c) { return vcvtq_s32_f32(a * b - c); }
float32x4_t shifted(float32x4_t x, float32x4_t s, float32x4_t m) { return x * s - vmaxq_f32(x * s, m); }
#else
#include <immintrin.h>
__m256i cut(__m256 a, __m256 b, __m256 c) { return _mm256_cvttps_epi32(a * b - c); }
__m256 shifted(__m256 x, __m256 s, __m256 m) { return x * s - _mm256_max_ps(x * s, m); }
#endif
// REQUIRES: llvm
