// clang-cl passes -flto-visibility-public-std by default. That is no link-time optimisation, so
// the passes run and the guard holds.
// RUN: fma-cc -p fuse-fma clang-22 --driver-mode=cl --target=x86_64-pc-windows-msvc /O2 /arch:AVX2 /c /FA /Fa%t.s /Fo%t.obj -- %s 2> %t.err
// RUN: test ! -s %t.err && ! grep -q vfmsub %t.s
int rank(double q, double n, double first) { return (int)(q * n - first); }
// REQUIRES: llvm
