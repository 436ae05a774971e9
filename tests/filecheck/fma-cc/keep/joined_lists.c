// A byte order mark is ignored, also where `cat` has joined two lists that each began with one.
// RUN: mkdir -p %t && cp %s %t/cross.c && printf '\xef\xbb\xbfother.c:1\r\n\xef\xbb\xbfcross.c:6:18\r\n' > %t/fma.keep
// RUN: cd %t && fma-cc -p fuse-fma --keep fma.keep clang-22 -O2 -march=haswell -S cross.c && ! grep vfm cross.s
// REQUIRES: llvm, haswell
double cross(double ax, double ay, double bx, double by) {
  return ax * by - ay * bx;
}
