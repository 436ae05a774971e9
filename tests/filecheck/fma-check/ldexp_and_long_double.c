// ldexp() and a long double constant are evaluated, so all three functions get the verdict HARM.
// RUN: echo '[{"directory": "/", "file": "%s", "command": "clang-22 -O2 -march=haswell -c %s"}]' > %t.json
// RUN: fma-check %t.json > %t.out; test $? = 1
// RUN: grep -v '^    ' %t.out && test "$(grep -c 'HARM$' %t.out)" = 3
#include <math.h>
int plain(double t, double step, double start) { return (int)(t * step + start); }
int with_ldexp(double t, double step, double start) { return (int)ldexp(t * step + start, 1); }
int with_long_constant(double t, double step, double start) { return (int)((t * step + start) * 0.1L); }
// REQUIRES: llvm, haswell
