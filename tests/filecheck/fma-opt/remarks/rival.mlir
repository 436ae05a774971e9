// RUN: fma-opt %s -p fuse-fma --remarks -o /dev/null 2>&1 | filecheck %s

// A product that loses at two adds is told of each add's own winner.
func.func @two_rivals(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %p = arith.mulf %a, %a : f32
  %q = arith.mulf %b, %b : f32
  %r = arith.mulf %c, %c : f32
  %s = arith.addf %p, %q : f32
  %t = arith.addf %p, %r : f32
  return %s, %t : f32, f32
}

// CHECK: :8:8: {{.*}}[rival] (with arith.mulf at 5:8, because of arith.mulf at 6:8)
// CHECK: :9:8: {{.*}}[rival] (with arith.mulf at 5:8, because of arith.mulf at 7:8)
