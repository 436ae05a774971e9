// A difference of two products that is then compared with zero decides a branch by its rounding.
// With its default guards, fma-cc should leave it unfused, so that two equal points stay collinear.
// RUN: fma-cc -p fuse-fma clang-22 -O2 -march=haswell %s -o %t && %t
__attribute__((noinline)) int collinear(const double *p, const double *q, const double *r) {
  return (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0]) == 0;
}
int main(void) {
  volatile double x = 0.7, y = 0.3;
  double p[2] = {0, 0}, q[2] = {x, y}, r[2] = {x, y};
  return !collinear(p, q, r);
}
// REQUIRES: llvm, haswell
