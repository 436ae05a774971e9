// The pivot's copy of `distance` is hoisted out of the loop, and loses its place. The copy in the
// loop must still round alike, or an item is nearer than its twin and a sort leaves its array.
// REQUIRES: llvm, haswell
// RUN: clang-22 -DMAIN -c %s -o %t.main.o
// RUN: for flags in -O1 -O2 -O3 '-O2 -ffp-contract=fast' '-O2 -gno-column-info -g'; do for passes in 'fuse-fma{when=faster}' 'fuse-fma{guard=off}'; do fma-cc -p "$passes" clang-22 $flags -march=haswell -c %s -o %t.o && clang-22 %t.main.o %t.o -o %t && %t || exit 1; done; done
// RUN: fma-cc --remarks clang-22 -O2 -march=haswell -c %s -o %t.o 2>&1 | filecheck %s
// CHECK: a copy of this{{.*}}[copy]

// The user's own record of the optimiser is written too.
// RUN: fma-cc clang-22 -O2 -march=haswell -foptimization-record-file=%t.yaml -c %s -o %t.o
// RUN: grep -q 'Pass: *prologepilog\|Pass: *gvn\|Pass: *loop-vectorize' %t.yaml && clang-22 %t.main.o %t.o -o %t && %t

typedef struct { float x, y, z; } Point;
int count_nearer(Point *const *items, const Point *pivot, Point eye);

#ifndef MAIN
static float distance(const Point *p, Point eye) {
  float x = p->x - eye.x, y = p->y - eye.y, z = p->z - eye.z;
  return x * x + y * y + z * z;
}

int count_nearer(Point *const *items, const Point *pivot, Point eye) {
  int count = 0;
  while (distance(items[count], eye) < distance(pivot, eye)) count++;
  return count;
}
#else
int main(void) {
  for (int i = 1; i < 300; i++) {
    Point twin = {0.37f * i, 12.9f, 0.61f * i}, sentinel = {1e9f, 0, 0}, *items[] = {&twin, &sentinel};
    if (count_nearer(items, &twin, (Point){0.3f, 1.7f, 2.9f})) return 1;
  }
  return 0;
}
#endif
