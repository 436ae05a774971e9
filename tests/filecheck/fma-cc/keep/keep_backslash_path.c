// An entry whose path was saved with backslashes is not dropped in silence: it gets a warning.
// RUN: mkdir -p %t/src && cp %s %t/src/cross.c && echo 'src\cross.c:6:18' > %t/fma.keep
// RUN: cd %t && fma-cc -p fuse-fma --keep fma.keep clang-22 -O2 -march=haswell -S src/cross.c 2> messages && grep 'fma.keep:1:1: warning: .* between folders' messages

double cross(double ax, double ay, double bx, double by) {
  return ax * by - ay * bx;
}
// REQUIRES: llvm
