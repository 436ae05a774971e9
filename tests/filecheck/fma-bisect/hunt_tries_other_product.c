// This test fails under gcc, which fuses the other product of the sum than Clang does.
// A hunt that passes with everything fused should try the other choice, and name the line.
// RUN: gcc -O2 -march=haswell %s -o %t.gcc && { %t.gcc; test $? = 1; }
// RUN: fma-bisect -- sh -c 'fma-cc clang-22 -O2 -march=haswell -ffp-contract=fast %s -o %t && %t' | grep 'hunt_tries_other_product.c:6'
__attribute__((noinline)) double mix(double a, double b, double c, double d) {
  return -a * b + c * d;
}
int main(void) {
  volatile double a = 0.1, b = 10, c = 1, d = 1;
  return mix(a, b, c, d) != 0;
}
// REQUIRES: llvm, gcc, haswell
