// A keep list holds under any setting, also where a pragma overrides -ffp-contract=off.
// RUN: echo "$(realpath %s):7" > %t.keep
// RUN: fma-cc -p fuse-fma --keep %t.keep clang-22 --target=x86_64-linux-gnu -march=haswell -O2 -ffp-contract=off -S %s -o %t.s
// RUN: grep -q vmulsd %t.s && ! grep -q vfmadd %t.s
#pragma STDC FP_CONTRACT ON
double axpy(double a, double x, double y) {
  return a * x + y;
}
// REQUIRES: llvm
