// The list that fma-check writes holds under GCC, which puts a wrapped sum on its call's line.
// REQUIRES: gcc, llvm, haswell
// RUN: rm -rf %t.d %t.s; mkdir %t.d; cd %t.d; echo '[{"directory":".","file":"%s","command":"gcc -O2 -c %s"}]' > db.json; fma-check db.json --write-keep fma.keep; test $? = 1
// RUN: fma-cc --keep fma.keep gcc -O2 -mfma -S %s -o kept.s
// RUN: test -s kept.s && ! grep vfm kept.s
#include <math.h>
double cell(double x, double scale) {
  return floor(x * scale
               - 3);
}
