// Where a site has two products, a volatile for one of them only makes the compiler fuse the
// other. The hunt's advice must say that each product needs one.
// RUN: gcc -O2 -march=haswell -DONE %s -o %t.one && { %t.one; test $? = 1; }
// RUN: fma-bisect -- sh -c 'fma-cc clang-22 -O2 -march=haswell %s -o %t && %t' | grep -iE '(each|both|every|two) products?'

__attribute__((noinline)) double cross(double ax, double ay, double bx, double by) {
#ifdef ONE
  volatile double first = ax * by;
  return first - ay * bx;
#else
  return ax * by - ay * bx;
#endif
}

int main(void) {
  volatile double x = 0.1, y = 0.7;
  return cross(x, y, x, y) != 0;
}
// REQUIRES: llvm, gcc, haswell
