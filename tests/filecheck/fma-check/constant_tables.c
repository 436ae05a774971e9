// fma-check reads a constant table, also one of structs, one that ends in zeros, and a local struct's initialiser.
// Each root here has a fixed, positive argument, so there is no harm.
// RUN: clang-22 -g -S -emit-llvm %s -o %t.ll
// RUN: fma-check %t.ll -p 'fuse-fma{guard=off target=generic}'
#include <math.h>
typedef struct { double x, y; } Point;
static const Point corners[2] = {{4, 1}, {9, 2}};
static const double padded[16] = {4, 9, 1, 2};

double of_structs(double t) { return sqrt(corners[0].x * corners[1].x - corners[0].y * corners[1].y) * t + 1; }
double with_zeros(double t) { return sqrt(padded[0] * padded[1] - padded[2] * padded[3]) * t + 1; }
double of_a_local(double t) {
  Point p = {4, 1};
  return sqrt(p.x * p.x - p.y * p.y) * t + 1;
}
// REQUIRES: llvm
