// A test that fails only when gcc fuses should be traced to its line with gcc itself.
// RUN: fma-bisect -- sh -c 'fma-cc gcc -O2 -march=haswell %s -o %t && %t' | grep 'hunt_under_gcc.c:5'
__attribute__((noinline)) double decode(double unit, double span, double low) {
  double scaled = unit * span;
  return scaled + low;
}
int main(void) {
  volatile double u = 0.1, s = 10, l = -1;
  return decode(u, s, l) != 0;
}
// REQUIRES: gcc, haswell
