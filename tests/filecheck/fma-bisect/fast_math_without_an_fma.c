// A hunt fuses for a CPU with no FMA under -ffast-math too, and its list mends a build for one.
// RUN: rm -f %t.keep
// RUN: fma-bisect -o %t.keep -- sh -c 'fma-cc clang-22 -O2 -march=x86-64 -ffast-math %s -o %t -lm && %t' | grep 'an_fma.c:7'
// RUN: clang-22 -O2 -march=haswell -ffast-math %s -o %t && { %t; test $? = 1; }
// RUN: fma-cc -p 'fuse-fma{guard=off}' --keep %t.keep clang-22 -O2 -march=haswell -ffast-math %s -o %t && %t
__attribute__((noinline)) double gap(double a, double b, double c) {
  return a * b - c;
}
int main(void) {
  volatile double a = 0.1, b = 10, c = 1;
  return gap(a, b, c) != 0;
}
// REQUIRES: llvm, haswell
