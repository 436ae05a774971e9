// An entry that says "2 of 2" still holds when that line is edited.
// REQUIRES: gcc, haswell
// RUN: rm -rf %t.d %t.s; mkdir %t.d; cd %t.d; cp %s a.c; fma-bisect -o fma.keep -- sh -c 'fma-cc gcc -O2 -mfma a.c -o t && ./t' && grep '2 of 2' fma.keep
// RUN: sed -i '/^double guilty/,/^}/s/c;$/c; \/\/ must not fuse/' a.c
// RUN: fma-cc --keep fma.keep gcc -O2 -mfma a.c -o t && ./t
__attribute__((noipa))
float harmless(float a, float b, float c) {
  return a * b + c;
}
__attribute__((noipa))
double guilty(double a, double b, double c) {
  return a * b + c;
}
int main(void) { return guilty(0.1, 10, -1) != 0; }
