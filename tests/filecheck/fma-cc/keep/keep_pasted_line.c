// A line pasted whole from fma-check's report is not dropped in silence: it holds, or it gets a message.
// RUN: mkdir -p %t && cp %s %t/cross.c && echo '    its keep-list entry is cross.c:6:18' > %t/fma.keep
// RUN: cd %t && { fma-cc -p fuse-fma --keep fma.keep clang-22 -O2 -march=haswell -S cross.c 2> messages; grep -q fma.keep messages || { test -s cross.s && ! grep vfm cross.s; }; }

double cross(double ax, double ay, double bx, double by) {
  return ax * by - ay * bx;
}
// REQUIRES: llvm
