// A hunt should not send a file through the optimiser again when none of its sites has changed.
// Here a second file has no float code at all, so it should be compiled for real once or twice.
// RUN: rm -rf %t.d; mkdir %t.d; echo 'int other(int x) { return x + 1; }' > %t.d/other.c
// RUN: fma-bisect -- sh -c 'cd %t.d; fma-cc clang-22 -v -O2 -c other.c 2>> jobs.log && fma-cc clang-22 -O2 -march=haswell %s other.o -o t && ./t'
// RUN: test "$(grep -c -e -emit-obj %t.d/jobs.log)" -le 2
__attribute__((noinline)) double decode(double unit, double span, double low) {
  return unit * span + low;
}
int main(void) {
  volatile double u = 0.1, s = 10, l = -1;
  return decode(u, s, l) != 0;
}
// REQUIRES: llvm, gcc, haswell
