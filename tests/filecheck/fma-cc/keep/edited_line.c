// The listed line has moved and gained a comment, so its whole file stays unfused.
// REQUIRES: gcc, haswell
// RUN: rm -rf %t.d %t.s; mkdir %t.d; cd %t.d; echo '%s:2:16  # text: "  return a * b - c * d;"' > %t.keep
// RUN: fma-cc --keep %t.keep gcc -Werror -O2 -march=haswell -S %s -o %t.s && ! grep vfm %t.s
double cross(double a, double b, double c, double d) {
  return a * b - c * d; // twice the area
}
