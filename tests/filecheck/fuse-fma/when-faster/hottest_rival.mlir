// RUN: fma-opt %s -p fuse-fma | filecheck %s

// These are copies of `b*y + a*x`. Alone, the cold ones would take their first product. In the
// loop only `a*x` is left, and the hotter product chooses first, so every copy takes that one.
// CHECK: %first = math.fma %a, %x, %q
// CHECK: %second = math.fma %a, %x, %q
// CHECK: %hot = math.fma %a, %x, %q
func.func @first(%a: f32, %x: f32, %b: f32, %y: f32) -> f32 {
  %q = arith.mulf %b, %y : f32 loc("step.c":1:2)
  %p = arith.mulf %a, %x : f32 loc("step.c":1:8)
  %first = arith.addf %q, %p : f32 loc("step.c":1:5)
  return %first : f32
}

func.func @second(%a: f32, %x: f32, %b: f32, %y: f32) -> f32 {
  %q = arith.mulf %b, %y : f32 loc("step.c":1:2)
  %p = arith.mulf %a, %x : f32 loc("step.c":1:8)
  %second = arith.addf %q, %p : f32 loc("step.c":1:5)
  return %second : f32
}

func.func @hot(%a: f32, %q: f32, %n: index) -> f32 {
  %r = scf.for %i = %n to %n step %n iter_args(%x = %q) -> (f32) {
    %p = arith.mulf %a, %x : f32 loc("step.c":1:8)
    %hot = arith.addf %q, %p : f32 loc("step.c":1:5)
    scf.yield %hot : f32
  }
  return %r : f32
}
