// RUN: fma-opt %s -p 'fuse-fma{guard=off}' | filecheck %s
// RUN: fma-opt %s -p fuse-fma | filecheck %s --check-prefix=KEPT

// Nothing in the shape of the multiply-add warns, but the difference reaches a root.
// KEPT: %d = arith.subf %one, %p : f32
// VALUES @root(3.0): unfused=[0.0] fused=[nan]

// CHECK-LABEL: @root(
// CHECK-NEXT: %one = arith.constant 1.0 : f32
// CHECK-NEXT: %inv = arith.divf %one, %n : f32
// CHECK-NEXT: %neg = arith.negf %inv fastmath<contract> : f32
// CHECK-NEXT: %d = math.fma %neg, %n, %one fastmath<contract> : f32
// CHECK-NEXT: %r = math.sqrt %d : f32
// CHECK-NEXT: return %r : f32
func.func @root(%n: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %inv = arith.divf %one, %n : f32
  %p = arith.mulf %inv, %n fastmath<contract> : f32
  %d = arith.subf %one, %p fastmath<contract> : f32
  %r = math.sqrt %d : f32
  return %r : f32
}
