// A source that is past the reader's limit on lines still builds: fma-cc warns, and compiles it with contraction off.
// RUN: fma-cc -p fuse-fma clang-22 -O0 -march=haswell -c %s -o %t.o && test -s %t.o
#define TIMES8(x) x x x x x x x x
int counter;

double generated(double a, double b) {
  TIMES8(TIMES8(TIMES8(TIMES8(TIMES8(TIMES8(counter += counter; counter ^= counter;))))))
  return a * b + 1;
}
// REQUIRES: llvm, thorough
