// Maths libraries read a double's high word through a union before they branch.
// fma-check should take that word from the double, not invent it, so that at 0.7 the result is 1.945.
// RUN: clang-22 -g -S -emit-llvm %s -o %t.ll
// RUN: fma-check %t.ll -p 'fuse-fma{guard=off target=generic}' --at 0.7 | grep '(returned): 1.94'
double near_one(double x) {
  union { double value; struct { unsigned low, high; } words; } u;
  u.value = x;
  unsigned top = u.words.high & 0x7fffffff;
  if (top < 0x3e300000 || top >= 0x40860000)
    return x;
  return 1 + x * (1 + x * 0.5);
}
// REQUIRES: llvm
