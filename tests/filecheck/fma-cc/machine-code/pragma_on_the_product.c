// A product under `contract(off)` stays out of every FMA, also where the add may contract.
// AArch64's back end looks only at the add's flag, so that flag must come off.
// RUN: fma-cc -p fuse-fma clang-22 --target=aarch64-linux-gnu -O2 -ffp-contract=fast -S %s -o %t.s
// RUN: grep -q fmul %t.s && ! grep -q fmadd %t.s
static inline double rounded_product(double a, double b) {
#pragma clang fp contract(off)
  return a * b;
}
double sum(double a, double b, double c) { return rounded_product(a, b) + c; }
// REQUIRES: llvm
