// The fence holds under each setting, and leaves the other product of its sum free.
// REQUIRES: llvm
// RUN: for mode in on fast; do fma-cc -p fuse-fma clang-22 --target=x86_64-linux-gnu -march=haswell -O2 -ffp-contract=$mode -Werror -Wshadow -pedantic -S %s -o - | filecheck %s || exit 1; done
// In a constant initialiser it cannot be honoured, and fma-cc says so.
// RUN: fma-cc clang-22 --target=x86_64-linux-gnu -DCONSTANT -S %s -o %t 2>&1 | grep 'warning: __arithmetic_fence has no effect'

#define ROUNDED(x) __arithmetic_fence(x)
#ifdef CONSTANT
double scale = ROUNDED(0.1 * 3);
#endif

// CHECK-LABEL: nested:
// CHECK-NOT: vf{{n?}}m
double nested(double a, double b, double c) { return ROUNDED(a * (ROUNDED(b * c) + a)) + c; }

// CHECK-LABEL: other_product:
// CHECK: vmulsd
// CHECK: vfmadd
double other_product(double a, double b, double c) { return ROUNDED(a * b) + b * c; }
