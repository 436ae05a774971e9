// A point on the sphere is neither inside nor outside. Only the last difference is compared, but
// the one before it must stay unfused too.
// REQUIRES: llvm, haswell
// RUN: fma-cc -p fuse-fma clang-22 -O2 -march=haswell %s -o %t && %t
// RUN: clang-22 -O2 -march=haswell %s -o %t.fused && ! %t.fused

__attribute__((noinline)) int side(float radius, float x, float y, float z) {
  float gap = radius * radius - x * x - y * y - z * z;
  return (gap > 0) - (gap < 0);
}

int main(void) {
  volatile float r = 12.3f, zero = 0;
  return side(r, r, zero, zero) || side(r, zero, r, zero) || side(r, zero, zero, r);
}
