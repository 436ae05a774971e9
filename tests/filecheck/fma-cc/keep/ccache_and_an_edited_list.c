// With ccache in front, a build is cached, and editing the keep list still takes effect.
// RUN: rm -rf %t.cache; : > %t.keep; CCACHE_DIR=%t.cache ccache fma-cc --passes=fuse-fma --keep=%t.keep clang-22 -O2 -march=haswell -c %s -o %t.o
// RUN: echo %s:6 > %t.keep; CCACHE_DIR=%t.cache ccache fma-cc --passes=fuse-fma --keep=%t.keep clang-22 -O2 -march=haswell -c %s -o %t.o
// RUN: llvm-objdump-22 -d %t.o > %t.s && grep -q vmulsd %t.s && ! grep -E 'vfn?m(add|sub)' %t.s
double decode(double unit, double span, double low) {
  return unit * span + low;
}
// REQUIRES: llvm, ccache
