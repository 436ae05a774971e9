// The passes leave this product, which has another use. POWER's back end would fuse it anyway.
// REQUIRES: llvm
// RUN: fma-cc -p fuse-fma clang-22 --target=powerpc64le-linux-gnu -O2 -ffp-contract=fast -S %s -o - | filecheck %s

// CHECK-LABEL: both:
// CHECK: xsmuldp
// CHECK: xssubdp
double both(double a, double b, double c, double *out) { return (*out = a * b) - c; }
