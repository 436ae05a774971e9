// RUN: fma-opt %s -p fuse-fma | filecheck %s

// A difference of two products under a square root: fusing turns 0 into NaN. The default guard
// leaves it alone.
// VALUES @leg(0.2, 0.2): unfused=[0.0] fused=[nan]

// CHECK-LABEL: @leg(
// CHECK-NEXT: %p = arith.mulf %x, %x fastmath<contract> : f32
// CHECK-NEXT: %q = arith.mulf %y, %y fastmath<contract> : f32
// CHECK-NEXT: %d = arith.subf %p, %q : f32
// CHECK-NEXT: %r = math.sqrt %d : f32
// CHECK-NEXT: return %r : f32
func.func @leg(%x: f32, %y: f32) -> f32 {
  %p = arith.mulf %x, %x fastmath<contract> : f32
  %q = arith.mulf %y, %y fastmath<contract> : f32
  %d = arith.subf %p, %q fastmath<contract> : f32
  %r = math.sqrt %d : f32
  return %r : f32
}
