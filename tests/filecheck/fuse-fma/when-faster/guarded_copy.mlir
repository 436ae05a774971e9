// RUN: fma-opt %s -p fuse-fma | filecheck %s
// RUN: fma-opt %s -p 'fuse-fma{uses=any}' --remarks 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY < %t
// RUN: fma-opt %s -p 'fuse-fma{uses=any guard=off}' | filecheck %s --check-prefix=OFF

// A guard refuses the copy under the root. That holds the other copy back, even under uses=any.
// CHECK: %guarded = arith.subf
// CHECK: %free = arith.subf
// WHY: another copy of this expression stays unfused
// OFF-COUNT-2: math.fma
func.func @guarded(%a: f32, %x: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %x : f32 loc("step.c":1:7)
  %guarded = arith.subf %c, %p : f32 loc("step.c":1:3)
  %r = math.sqrt %guarded : f32
  return %r : f32
}

func.func @free(%a: f32, %x: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %x : f32 loc("step.c":1:7)
  %free = arith.subf %c, %p : f32 loc("step.c":1:3)
  return %free : f32
}
