// The product meets its add only at the link. The hunt names a file, and its list mends the build.
// RUN: rm -rf %t.* && mkdir %t.in && cd %t.in
// RUN: echo 'double square(double x) { return x * x; }' > square.c
// RUN: gcc -O2 -march=haswell -flto -ffp-contract=off square.c %s -o off && ./off
// RUN: gcc -O2 -march=haswell -flto square.c %s -o on && ! ./on
// RUN: fma-bisect -o fma.keep -- sh -c 'fma-cc gcc -O2 -march=haswell -flto square.c %s -o t && ./t' > said 2>&1
// RUN: grep -q LTO said && grep -q ': the whole file' said
// RUN: fma-cc --keep fma.keep gcc -O2 -march=haswell -flto square.c %s -o kept && ./kept
double square(double);
int main(void) {
  volatile double side = 0.1, area = 0.1 * 0.1;
  return square(side) - area != 0;
}
// REQUIRES: gcc, haswell
