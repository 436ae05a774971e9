// A listed site stays unfused under the flags that make Clang write constrained intrinsics.
// REQUIRES: llvm, haswell
// RUN: rm -rf %t.d %t.s; mkdir %t.d; cd %t.d; echo %s:7 > %t.keep
// RUN: for f in -frounding-math -ftrapping-math -ffp-exception-behavior=strict; do fma-cc --keep %t.keep clang-22 -O2 -march=haswell $f -S %s -o - >> %t.s || exit; done
// RUN: test -s %t.s && ! grep vfm %t.s
double cross(double a, double b, double c, double d) {
  return a * b - c * d;
}
