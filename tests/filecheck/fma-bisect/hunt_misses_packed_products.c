// A hunt on plain x86-64 must fuse all that an arm64 build would, also where the vectoriser has
// packed two products into one multiply. It must name the determinant, not say that all passes.
// RUN: clang-22 -O2 -ffp-contract=off %s -o %t.off && %t.off
// RUN: clang-22 -O2 -ffp-contract=fast -march=haswell %s -o %t.fused && { %t.fused; test $? = 1; }
// RUN: fma-bisect -- sh -c 'fma-cc clang-22 -O2 -ffp-contract=fast %s -lm -o %t && %t' | grep 'double d = '

__attribute__((noinline)) int side(double ax, double ay, double bx, double by, double cx, double cy) {
  double d = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax);
  return (d > 0) - (d < 0);
}

int main(void) {
  volatile double o = 0, x = 0.1, y = 0.7;
  return side(o, o, x, y, x, y) != 0;
}
// REQUIRES: llvm, gcc, haswell
