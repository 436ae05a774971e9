// RUN: fma-opt %s -p fuse-fma | filecheck %s

// The multiply could die, but fusing turns exp(0) into inf. The default guard leaves both
// functions alone; with guard=off, fma-check must report the new inf.
// VALUES @recomputed(70000000000.0, 1.0, 0.1): unfused=[1.0] fused=[inf]
// VALUES @scaled_max(70000000000.0, 1.0, 0.1): unfused=[1.0] fused=[inf]

// CHECK-LABEL: @recomputed(
// CHECK-NEXT: %p = arith.mulf %x, %s fastmath<contract> : f32
// CHECK-NEXT: %q = arith.mulf %y, %s fastmath<contract> : f32
// CHECK-NEXT: %m = arith.maximumf %p, %q : f32
// CHECK-NEXT: %again = arith.mulf %x, %s fastmath<contract> : f32
// CHECK-NEXT: %d = arith.subf %again, %m : f32
// CHECK-NEXT: %e = math.exp %d : f32
// CHECK-NEXT: return %e : f32
func.func @recomputed(%x: f32, %y: f32, %s: f32) -> f32 {
  %p = arith.mulf %x, %s fastmath<contract> : f32
  %q = arith.mulf %y, %s fastmath<contract> : f32
  %m = arith.maximumf %p, %q : f32
  %again = arith.mulf %x, %s fastmath<contract> : f32
  %d = arith.subf %again, %m fastmath<contract> : f32
  %e = math.exp %d : f32
  return %e : f32
}

// CHECK-LABEL: @scaled_max(
// CHECK-NEXT: %m = arith.maximumf %x, %y : f32
// CHECK-NEXT: %p = arith.mulf %x, %s fastmath<contract> : f32
// CHECK-NEXT: %ms = arith.mulf %m, %s fastmath<contract> : f32
// CHECK-NEXT: %d = arith.subf %p, %ms : f32
// CHECK-NEXT: %e = math.exp %d : f32
// CHECK-NEXT: return %e : f32
func.func @scaled_max(%x: f32, %y: f32, %s: f32) -> f32 {
  %m = arith.maximumf %x, %y : f32
  %p = arith.mulf %x, %s fastmath<contract> : f32
  %ms = arith.mulf %m, %s fastmath<contract> : f32
  %d = arith.subf %p, %ms fastmath<contract> : f32
  %e = math.exp %d : f32
  return %e : f32
}
