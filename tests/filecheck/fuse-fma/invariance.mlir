// RUN: fma-opt %s -p 'fuse-fma{uses=any}' | filecheck %s

// The first results of both functions should match. uses=all breaks that, because @colour_pass
// also returns the product; uses=any fuses both.
// VALUES @depth_pass(0.1, 0.7, -0.07): unfused=[0.0] fused=[-4.470348535789981e-10]
// VALUES @colour_pass(0.1, 0.7, -0.07): unfused=[0.0, 0.07000000029802322] fused=[-4.470348535789981e-10, 0.07000000029802322]

// CHECK-LABEL: @depth_pass(
// CHECK-NEXT: %z = math.fma %m, %x, %t fastmath<contract> : f32
// CHECK-NEXT: return %z : f32
func.func @depth_pass(%m: f32, %x: f32, %t: f32) -> f32 {
  %p = arith.mulf %m, %x fastmath<contract> : f32
  %z = arith.addf %p, %t fastmath<contract> : f32
  return %z : f32
}

// CHECK-LABEL: @colour_pass(
// CHECK-NEXT: %p = arith.mulf %m, %x fastmath<contract> : f32
// CHECK-NEXT: %z = math.fma %m, %x, %t fastmath<contract> : f32
// CHECK-NEXT: return %z, %p : f32, f32
func.func @colour_pass(%m: f32, %x: f32, %t: f32) -> (f32, f32) {
  %p = arith.mulf %m, %x fastmath<contract> : f32
  %z = arith.addf %p, %t fastmath<contract> : f32
  return %z, %p : f32, f32
}
