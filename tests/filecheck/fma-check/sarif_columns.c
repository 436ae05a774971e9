// SARIF's columns count characters. The minus below is character 57 of its line, and byte 62.
// REQUIRES: llvm
// RUN: clang-22 -g -S -emit-llvm %s -o %t.ll; fma-check %t.ll --sarif %t.sarif > /dev/null; test -s %t.sarif
// RUN: grep -q columnKind %t.sarif && grep -q '"startColumn": 57' %t.sarif
double sqrt(double);
double f(double a, double b) { /*αβγδε*/ return sqrt(a*a-b*b); }
