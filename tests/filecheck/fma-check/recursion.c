// A one-line recursive function is checked whole, within a third of the usual budget.
// RUN: clang-22 -g -S -emit-llvm %s -o %t.ll
// RUN: fma-check %t.ll --budget 2 -p 'fuse-fma{guard=off target=generic}'
double fibonacci(int n, double a) { return n < 2 ? a : fibonacci(n - 1, a) * a + fibonacci(n - 2, a); }
// REQUIRES: llvm
