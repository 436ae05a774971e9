// The compiler may be a command of two words, as `ccache clang` and `zig cc` are.
// RUN: mkdir -p %t.bin && printf '#!/bin/sh\nexec "$@"\n' > %t.bin/ccache && chmod +x %t.bin/ccache
// RUN: fma-cc -p fuse-fma %t.bin/ccache clang-22 --target=x86_64-linux-gnu -march=haswell -O2 -S %s -o %t.s
// RUN: grep -q vmulsd %t.s
int rank(double q, double n, double first) { return (int)(q * n - first); }
// REQUIRES: llvm
