// REQUIRES: llvm
// RUN: clang-22 -O2 -S -emit-llvm %s -o - | fma-opt -p 'fuse-fma{guard=decisions target=generic}' | filecheck %s
#include <stdio.h>

// CHECK: call double @llvm.fma.
void show(double a, double b, double c) {
  fprintf(stderr, "%f", a * b + c);
  fputc('\n', stderr);
  fflush(stderr);
}
