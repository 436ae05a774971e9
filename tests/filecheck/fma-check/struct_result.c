// fma-check follows a value through a small struct that a function of the module returns.
// At q=0.95, n=20, `cell` gives 5 unfused and 4 fused, so it is harmed.
// RUN: clang-22 -g -S -emit-llvm %s -o %t.ll
// RUN: fma-check %t.ll --function cell -p 'fuse-fma{guard=off target=generic}' > %t; test $? = 1 && grep 'HARM: jump' %t
typedef struct { double x, y; } Point;

static Point place(double q, double n) {
  Point p = {q * n - 14, n};
  return p;
}

int cell(double q, int n) { return (int)place(q, n).x; }
// REQUIRES: llvm
