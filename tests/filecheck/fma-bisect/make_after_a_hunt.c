// After a hunt, a plain `make` rebuilds the files that the hunt built with -mfma.
// RUN: rm -rf %t.* && mkdir %t.in && cd %t.in
// RUN: mkdir -p %t.d && cp %s %t.d/a.c && printf 'CFLAGS = -O2\ntest: a\n\t./a\na: a.o\n' > %t.d/Makefile
// RUN: cd %t.d && TMPDIR=%t.d fma-bisect -- make -B CC="fma-cc gcc" test
// RUN: make -C %t.d CC=gcc a && objdump -d %t.d/a > %t.s && ! grep 'vfn\?m' %t.s
double mix(double a, double b, double t) { return a + t * b; }
__attribute__((noipa)) double cross(double a, double b, double c, double d) {
  return a * b - c * d;
}
int main(void) { return cross(0.1, 0.7, 0.1, 0.7) != 0; }
// REQUIRES: gcc, haswell
