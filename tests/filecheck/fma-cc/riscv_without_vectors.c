// On RISC-V without vectors, the front end is given `-target-feature -v`. That is not the option
// -v: the build stays silent, and the word stays in both halves.
// RUN: fma-cc clang-22 --target=riscv64-linux-gnu -march=rv64gc -O2 -c %s -o %t.o 2> %t.err
// RUN: test ! -s %t.err
double axpy(double a, double x, double y) { return a * x + y; }
// REQUIRES: llvm
