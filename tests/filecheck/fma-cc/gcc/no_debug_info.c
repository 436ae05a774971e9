// A keep list adds no debug sections to an object.
// RUN: rm -rf %t.* && mkdir %t.in && cd %t.in
// RUN: echo "%s:$(grep -n 'KEPT$' %s | cut -d: -f1)" > fma.keep
// RUN: fma-cc --keep fma.keep gcc -O2 -mfma -c %s -o kept.o
// RUN: ! readelf -SW kept.o | grep '\.debug_'
double f(double a, double b, double c) {
  return a * b + c; // KEPT
}
// REQUIRES: gcc, haswell
