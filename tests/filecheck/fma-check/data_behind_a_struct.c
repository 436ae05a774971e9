// Two functions that hand different numbers to an outside call are not "unchanged", also where
// the call gets a struct that points to the numbers.
// RUN: clang-22 -S -emit-llvm -DSIGN=+ %s -o %t.a.ll && clang-22 -S -emit-llvm -DSIGN=- %s -o %t.b.ll
// RUN: fma-check %t.a.ll %t.b.ll > %t; test $? = 1 && grep 'HARM exact value changed in @show' %t
typedef struct { double *data; int size; } Span;
void print(const Span *);

void show(double a) {
  double data[2] = {a * a + 1, SIGN a};
  Span span = {data, 2};
  print(&span);
}
// REQUIRES: llvm
