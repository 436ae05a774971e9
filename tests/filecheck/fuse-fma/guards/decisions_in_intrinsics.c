// Under guard=decisions, floors and comparisons come out as they would with no fusion, also those
// of x86's intrinsics and of modf.
// RUN: fma-cc -p 'fuse-fma{guard=decisions}' clang-22 --target=x86_64-linux-gnu -march=haswell -O2 -S %s -o %t.s
// RUN: ! grep -q vfmsub %t.s
typedef double pair __attribute__((vector_size(16)));
double modf(double, double *);
// What _mm_floor_pd and _mm_cmplt_sd expand to.
pair floors(pair a, pair b, pair c) { return __builtin_ia32_roundpd(a * b - c, 1); }
pair below(pair a, pair b, pair c, pair d) { return __builtin_ia32_cmpltsd(a * b - c, d); }
double whole_part(double a, double b, double c) {
  double whole;
  modf(a * b - c, &whole);
  return whole;
}
// REQUIRES: llvm
