// Bear records fma-cc's `-###` query as the command, and the file is still checked.
// REQUIRES: llvm, bear, haswell
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d
// RUN: bear -- fma-cc clang-22 -O2 -march=haswell -c %s
// RUN: fma-check compile_commands.json; test $? = 1
int rank(double q, int n, int first) { return (int)(q * n - first); }
