// A source is compiled again when a generated header has changed, also in an -isystem folder.
// RUN: rm -rf %t.* && mkdir %t.in && cd %t.in
// RUN: mkdir gen; echo 'set -e; fma-cc clang-22 -O2 -DGENERATOR %s -o g -lm; ./g > gen/table.h; fma-cc clang-22 -O2 $1 gen %s -o t; ./t' > build.sh
// RUN: fma-bisect -- sh build.sh -I | grep 'return a \* b + c'
// RUN: fma-bisect -- sh build.sh -isystem | grep 'return a \* b + c'
#ifdef GENERATOR
#include <stdio.h>
double madd(double a, double b, double c) {
  return a * b + c;
}
int main(void) { volatile double a = 0.1; printf("#define ZERO %a\n", madd(a, 10, -1)); }
#else
#include <table.h>
int main(void) { return ZERO != 0; }
#endif
// REQUIRES: llvm, haswell
