// REQUIRES: llvm
// RUN: clang-22 -O2 -march=skylake -S -emit-llvm %s -o %t.ll
// RUN: fma-opt %t.ll -p 'fuse-fma{when=faster}' | filecheck %s
// RUN: fma-opt %t.ll -p fuse-fma | filecheck %s --check-prefix=ALWAYS

// CHECK: define {{.*}} @determinant
// CHECK-NOT: call {{.*}} @llvm.fm
// ALWAYS: define {{.*}} @determinant
// ALWAYS-NOT: define
// ALWAYS: @llvm.fma.
double determinant(double a, double b, double c, double d) { return a * d - b * c; }

// CHECK: define {{.*}} @polynomial
// CHECK-COUNT-4: call {{.*}} @llvm.fma.
double polynomial(double x) { return (((0.1 * x + 0.3) * x + 0.7) * x + 1.1) * x + 1.3; }

// CHECK: define {{.*}} @line
// CHECK-NOT: call {{.*}} @llvm.fm
double line(double x) { return (0.1 * x + 0.3) * x + 0.7; }

// CHECK: define {{.*}} @recurrence
// CHECK: call {{.*}} @llvm.fma.
double recurrence(const double *c, double x, long n) {
  double sum = 0;
  for (long i = 0; i < n; i++)
    sum = sum * x + c[i];
  return sum;
}

// The same recurrence, which now waits for each node.
// CHECK: define {{.*}} @chase
// CHECK-NOT: call {{.*}} @llvm.fm
// ALWAYS: define {{.*}} @chase
// ALWAYS-NOT: define
// ALWAYS: @llvm.fma.
struct node { struct node *next; double c; };
double chase(const struct node *node, double x) {
  double sum = 0;
  for (; node; node = node->next)
    sum = sum * x + node->c;
  return sum;
}

// CHECK: define {{.*}} @calls
// CHECK-NOT: call {{.*}} @llvm.fm
void emit(double);
void calls(double a, double b, long n) {
  for (long i = 0; i < n; i++)
    emit(a * i + b);
}

// CHECK: define {{.*}} @divides
// CHECK-NOT: call {{.*}} @llvm.fm
void divides(double *restrict x, double a, double b, long n) {
  for (long i = 0; i < n; i++)
    x[i] = b / (a / (a * x[i] + b));
}

// CHECK: define {{.*}} @marked_cold
// CHECK-NOT: call {{.*}} @llvm.fm
__attribute__((cold)) double marked_cold(const double *c, double x, long n) {
  double sum = 0;
  for (long i = 0; i < n; i++)
    sum = sum * x + c[i];
  return sum;
}
