// --write-keep goes on until nothing is blamed, so a check with its list finds no harm.
// REQUIRES: llvm, thorough
// RUN: rm -f %t.keep
// RUN: { echo 'double sqrt(double); void f(double a, double b, double *r) {'; for i in $(seq 20); do echo "r[$i] = sqrt(a * a - b * b);"; done; echo '}'; } > %t.c
// RUN: clang-22 -g -S -emit-llvm %t.c -o %t.ll; fma-check %t.ll --write-keep %t.keep > /dev/null; test -s %t.keep
// RUN: fma-check %t.ll --keep %t.keep
