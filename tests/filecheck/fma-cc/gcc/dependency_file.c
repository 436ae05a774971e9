// GCC's dependency file names the keep list, so ccache in depend mode sees an edit of the list.
// Make and Ninja rebuild for the same reason.
// RUN: rm -rf %t.* && mkdir %t.in && cd %t.in
// RUN: cp %s %t.c && touch -d '1 minute ago' %t.c && echo '# empty' > %t.keep
// RUN: build() { CCACHE_DIR=%t.cache CCACHE_DEPEND=1 ccache fma-cc --keep=%t.keep gcc -O2 -march=haswell -MD -c %t.c -o %t.o; }; build && echo %t.c:8 > %t.keep && build
// RUN: objdump -d %t.o > %t.s && ! grep vfm %t.s && grep -qF %t.keep %t.d
double cross(double a, double b, double c, double d) {
  return a * b - c * d;
}
// REQUIRES: gcc, ccache, haswell
