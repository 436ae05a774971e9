// By default a function in a header is fused in no file, since each file sees only its own uses.
// REQUIRES: llvm
// RUN: mkdir -p %t.include && echo 'static inline double blend(double s, double a, double x) { return s * a + x; }' > %t.include/blend.h
// RUN: fma-cc --remarks clang-22 -I%t.include -O2 -march=haswell -S %s -o - 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY < %t
// WHY: blend.h:1:{{.*}} it is in a header{{.*}}[header]

// The main file is known however its path is spelled.
// RUN: cd %S && fma-cc clang-22 -I%t.include -O2 -march=haswell -S ./../when-faster/header.c -o - | filecheck %s
// RUN: fma-cc clang-22 -I%t.include -O2 -march=haswell -ffile-prefix-map=%S=src -S %s -o - | filecheck %s
// RUN: clang-22 -I%t.include -E %s -o %t.i && fma-cc clang-22 -O2 -march=haswell -S %t.i -o - | filecheck %s

// RUN: fma-cc -p fuse-fma clang-22 -I%t.include -O2 -march=haswell -S %s -o - | filecheck %s --check-prefix=ALWAYS
// ALWAYS: through_the_header:
// ALWAYS-NOT: written_here:
// ALWAYS: vfmadd
#include "blend.h"

// CHECK: through_the_header:
// CHECK-NOT: vfmadd
double through_the_header(const double *x, long n, double a) {
  double s = 0;
  for (long i = 0; i < n; i++) s = blend(s, a, x[i]);
  return s;
}

// CHECK: written_here:
// CHECK: vfmadd
double written_here(const double *x, long n, double a) {
  double s = 0;
  for (long i = 0; i < n; i++) s = s * a + x[i];
  return s;
}
