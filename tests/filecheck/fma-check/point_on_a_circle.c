// A point on the rim, at plain inputs such as 3.3, 4.4 and 5.5, changes sides when the sum is
// fused. The checker must find such a jump without being told where it is.
// RUN: clang-22 -g -S -emit-llvm %s -o %t.ll
// RUN: fma-check %t.ll -p 'fuse-fma{guard=off target=generic}' --at x=3.3,y=4.4,r=5.5 > %t.at; test $? = 1 && grep 'HARM: jump' %t.at
// RUN: fma-check %t.ll -p 'fuse-fma{guard=off target=generic}' > %t.out; test $? = 1 && grep HARM %t.out

int inside(double x, double y, double r) { return x * x + y * y <= r * r; }
// REQUIRES: llvm
