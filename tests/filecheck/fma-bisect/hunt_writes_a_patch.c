// The hunt's patch applies, and mends the test under the plain compilers, with no keep list.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: for cc in gcc clang-22; do cp %s a.c && fma-bisect --patch mend.diff -- sh -c "fma-cc $cc -O2 -march=haswell a.c -o t && ./t" && cmp %s a.c && patch -p1 < mend.diff && gcc -O3 -march=haswell a.c -o t && ./t && clang-22 -O2 -march=haswell -ffp-contract=fast a.c -o t && ./t || exit 1; done
typedef struct { double x, y; } Arrow;
__attribute__((noinline)) double wedge(const Arrow *u, const Arrow *v) {
  double area;
  area = u->x * v->y -
         u->y * v->x;
  return area;
}
int main(void) {
  volatile double x = 0.1, y = 0.7;
  Arrow u = {x, y};
  return wedge(&u, &u) != 0;
}
// REQUIRES: llvm, gcc, haswell
