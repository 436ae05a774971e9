// Code for a CPU without an FMA instruction gets no call to the C library's fma, which the
// compiler's own build does not need.
// RUN: fma-cc -p fuse-fma clang-22 --target=powerpc-linux-gnu -mcpu=e500 -O2 -S %s -o - > %t.s && ! grep -qw fma <(grep -v '\.file' %t.s)
// RUN: fma-cc -p fuse-fma clang-22 --target=msp430 -O2 -S %s -o - > %t.s && ! grep -qw fma <(grep -v '\.file' %t.s)
// RUN: fma-cc -p fuse-fma clang-22 --target=hexagon -O2 -S %s -o - > %t.s && ! grep -qw fma <(grep -v '\.file' %t.s)
// RUN: fma-cc -p fuse-fma clang-22 --target=m68k-linux-gnu -O2 -S %s -o - > %t.s && ! grep -qw fma <(grep -v '\.file' %t.s)
// RUN: fma-cc -p fuse-fma clang-22 --target=xtensa -O2 -S %s -o - > %t.s && ! grep -qw fma <(grep -v '\.file' %t.s)
double axpy(double a, double x, double y) { return a * x + y; }
// REQUIRES: llvm
