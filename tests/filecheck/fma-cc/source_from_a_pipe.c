// A source that can be read only once still gives its whole object under a keep list.
// RUN: echo "other.c:1" > %t.keep
// RUN: cat %s | fma-cc -p fuse-fma --keep %t.keep clang-22 -O2 -x c /dev/stdin -S -o %t.s
// RUN: grep -q 'axpy:' %t.s
double axpy(double a, double x, double y) { return a * x + y; }
// REQUIRES: llvm
