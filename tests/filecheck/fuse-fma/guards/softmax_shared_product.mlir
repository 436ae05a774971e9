// RUN: fma-opt %s -p fuse-fma | filecheck %s

// No fusion. The multiply cannot die in either function. Counting "every user is a subtraction" is
// not enough for @self_sub.
// VALUES @self_sub(70000000000.0, 0.1): unfused=[1.0] fused=[inf]
// VALUES @with_max(70000000000.0, 1.0, 0.1): unfused=[1.0] fused=[inf]

// CHECK-LABEL: @self_sub(
// CHECK-NEXT: %p = arith.mulf %x, %s fastmath<contract> : f32
// CHECK-NEXT: %d = arith.subf %p, %p : f32
// CHECK-NEXT: %e = math.exp %d : f32
// CHECK-NEXT: return %e : f32
func.func @self_sub(%x: f32, %s: f32) -> f32 {
  %p = arith.mulf %x, %s fastmath<contract> : f32
  %d = arith.subf %p, %p fastmath<contract> : f32
  %e = math.exp %d : f32
  return %e : f32
}

// CHECK-LABEL: @with_max(
// CHECK-NEXT: %p = arith.mulf %x, %s fastmath<contract> : f32
// CHECK-NEXT: %q = arith.mulf %y, %s fastmath<contract> : f32
// CHECK-NEXT: %m = arith.maximumf %p, %q : f32
// CHECK-NEXT: %d = arith.subf %p, %m : f32
// CHECK-NEXT: %e = math.exp %d : f32
// CHECK-NEXT: return %e : f32
func.func @with_max(%x: f32, %y: f32, %s: f32) -> f32 {
  %p = arith.mulf %x, %s fastmath<contract> : f32
  %q = arith.mulf %y, %s fastmath<contract> : f32
  %m = arith.maximumf %p, %q : f32
  %d = arith.subf %p, %m fastmath<contract> : f32
  %e = math.exp %d : f32
  return %e : f32
}
