// With coordinates of about 30 bits the products round, and fusion puts a point that is on the line beside it,
// as main shows. The checker tries such integers, and names the line.
// RUN: clang-22 -O2 -march=haswell -ffp-contract=off -DMAIN %s -o %t.off && %t.off
// RUN: clang-22 -O2 -march=haswell -DMAIN %s -o %t.on && ! %t.on
// RUN: echo '[{"directory": "/", "file": "%s", "command": "clang-22 -O2 -march=haswell -c %s"}]' > %t.json
// RUN: fma-check %t.json > %t.out; test $? = 1
// RUN: grep -A9 'riskiest lines' %t.out | grep -q 'integers.c:10  HARM'
__attribute__((noinline)) int side(long ux, long uy, long vx, long vy) {
  double turn =
      (double)ux * (double)vy - (double)uy * (double)vx;
  return (turn > 0) - (turn < 0);
}
#ifdef MAIN
int main(void) {
  volatile long x = 987654321, y = 876543219;
  return side(x, y, x, y) != 0;
}
#endif
// REQUIRES: llvm, haswell
