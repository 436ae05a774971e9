// fma-check follows a call within the module, also through a pointer whose target it knows.
// At q=0.95, n=20, `cell` gives 5 unfused and 4 fused, so the file does not pass.
// RUN: clang-22 -g -S -emit-llvm %s -o %t.ll
// RUN: fma-check %t.ll -p 'fuse-fma{guard=off target=generic}' > %t; test $? = 1 && grep 'HARM jump in @cell' %t
static double place(double q, double n) { return q * n - 14; }
static int cut(double (*f)(double, double), double q, int n) { return (int)f(q, n); }

int cell(double q, int n) { return cut(place, q, n); }
// REQUIRES: llvm
