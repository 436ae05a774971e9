// A file whose only site is a subtract is decided too.
// REQUIRES: llvm
// RUN: fma-cc -p fuse-fma clang-22 --target=aarch64-linux-gnu -O2 -ffp-contract=fast -S %s -o - | filecheck %s
// RUN: fma-cc clang-22 --target=aarch64-linux-gnu -O2 -ffp-contract=fast -S %s -o - | filecheck %s

// CHECK-LABEL: rank:
// CHECK: fmul
// CHECK-NEXT: fsub
int rank(double q, double n, double first) { return (int)(q * n - first); }
