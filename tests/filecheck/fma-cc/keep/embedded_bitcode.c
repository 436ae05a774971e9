// Where no pass can run, a listed file is compiled with contraction off.
// REQUIRES: llvm, haswell
// RUN: rm -rf %t.d %t.s; mkdir %t.d; cd %t.d; echo %s:8 > %t.keep
// RUN: for f in '-flto=thin -ffat-lto-objects' -fembed-bitcode; do fma-cc --keep %t.keep clang-22 -O2 -march=haswell $f -c %s -o %t.o && objdump -d %t.o >> %t.s || exit; done
// RUN: fma-cc --keep %t.keep clang-22 -O2 -march=haswell -S -emit-llvm %s -o - | llc-22 >> %t.s
// RUN: test -s %t.s && ! grep vfm %t.s
double cross(double a, double b, double c, double d) {
  return a * b - c * d;
}
