// An entry that keeps a site unfused gets no warning that it matches nothing, also where the site is in intrinsics.
// RUN: echo %s:7 > %t.keep
// RUN: fma-cc -p fuse-fma --keep %t.keep clang-22 -O2 -march=haswell -ffp-contract=fast -S %s -o %t.s 2> %t.messages && ! grep vfm %t.s
// RUN: ! grep 'matches no' %t.messages
#include <immintrin.h>
__m256d axpy(__m256d a, __m256d x, __m256d y) {
  return _mm256_add_pd(_mm256_mul_pd(a, x), y);
}
// REQUIRES: llvm
