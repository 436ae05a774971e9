// The checker lays out a struct as the module's data layout says. With 4-byte pointers, the copy
// holds both factors, and 2 * 3 - 1 is 5.
// RUN: clang-22 --target=armv7a-linux-gnueabihf -g -S -emit-llvm %s -o %t.ll
// RUN: fma-check %t.ll -p 'fuse-fma{guard=off target=generic}' --at 2,3,1 > %t.txt
// RUN: grep -q '(returned): 5.0 -> 5.0' %t.txt
struct item { const char *name; float a, b; };
float gap(float a, float b, float c) {
  struct item first = {0, a, b}, copy = first;
  return copy.a * copy.b - c;
}
// REQUIRES: llvm
