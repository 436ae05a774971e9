// RUN: fma-opt %s -p 'fuse-fma{when=faster}' | filecheck %s

// The copy in the loop gains from fusion. It outvotes two colder copies that gain nothing.
// CHECK: %first = math.fma
// CHECK: %second = math.fma
// CHECK: %hot = math.fma
func.func @first(%a: f32, %x: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %x : f32 loc("step.c":1:3)
  %first = arith.addf %p, %c : f32 loc("step.c":1:7)
  return %first : f32
}

func.func @second(%a: f32, %x: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %x : f32 loc("step.c":1:3)
  %second = arith.addf %p, %c : f32 loc("step.c":1:7)
  return %second : f32
}

func.func @hot(%a: f32, %c: f32, %n: index) -> f32 {
  %r = scf.for %i = %n to %n step %n iter_args(%x = %c) -> (f32) {
    %p = arith.mulf %a, %x : f32 loc("step.c":1:3)
    %hot = arith.addf %p, %c : f32 loc("step.c":1:7)
    scf.yield %hot : f32
  }
  return %r : f32
}
