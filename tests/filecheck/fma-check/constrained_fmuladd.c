// The back end fuses this site, which gives NaN. The checker says that it could not check it.
// RUN: clang-22 -O2 -march=haswell -ffp-exception-behavior=maytrap -S %s -o %t.s && grep -q vfm %t.s
// RUN: echo '[{"directory": "/", "file": "%s", "command": "clang-22 -O2 -ffp-exception-behavior=maytrap -c %s"}]' > %t.json; fma-check %t.json > %t.out; test $? = 2 && grep 'NOT CHECKED: a constrained fmuladd' %t.out
double sqrt(double);
double leg(double h, double s) { return sqrt(h * h - s * s); }
// REQUIRES: llvm, haswell
