// A line pasted whole from fma-check's report is not dropped in silence: it gets a warning.
// RUN: mkdir -p %t && cp %s %t/cross.c && echo '    its keep-list entry is cross.c:6:18' > %t/fma.keep
// RUN: cd %t && fma-cc -p fuse-fma --keep fma.keep clang-22 -O2 -march=haswell -S cross.c 2> messages && grep 'fma.keep:1:5: warning: there is no file' messages

double cross(double ax, double ay, double bx, double by) {
  return ax * by - ay * bx;
}
// REQUIRES: llvm
