// RUN: fma-opt %s -p fuse-fma | filecheck %s

// A subtracted product that stays a multiply takes the minus into its constant.
// CHECK-LABEL: @into_the_constant
// CHECK-NEXT: %[[K:.*]] = arith.constant -3.0
// CHECK-NEXT: %q = arith.mulf %[[K]], %c fastmath<nnan>
// CHECK-NEXT: %r = math.fma %a, %b, %q
func.func @into_the_constant(%a: f32, %b: f32, %c: f32) -> f32 {
  %k = arith.constant 3.0 : f32
  %q = arith.mulf %k, %c fastmath<nnan> : f32
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %r = arith.subf %p, %q fastmath<contract> : f32
  return %r : f32
}

// CHECK-LABEL: @precise
// CHECK-NEXT: %k = arith.constant 3.0
// CHECK-NEXT: %q = arith.mulf %k, %c {fma.precise}
// CHECK-NEXT: %[[N:.*]] = arith.negf %q
// CHECK-NEXT: %r = math.fma %a, %b, %[[N]]
func.func @precise(%a: f32, %b: f32, %c: f32) -> f32 {
  %k = arith.constant 3.0 : f32
  %q = arith.mulf %k, %c {fma.precise} : f32
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %r = arith.subf %p, %q fastmath<contract> : f32
  return %r : f32
}

// Rounded upward, (-k)*c is not -(k*c).
// CHECK-LABEL: @rounded_upward
// CHECK-NEXT: %k = arith.constant 3.0
// CHECK-NEXT: %q = arith.mulf %k, %c {roundingmode
// CHECK-NEXT: %[[N:.*]] = arith.negf %q
// CHECK-NEXT: %r = math.fma %a, %b, %[[N]]
func.func @rounded_upward(%a: f32, %b: f32, %c: f32) -> f32 {
  %k = arith.constant 3.0 : f32
  %q = arith.mulf %k, %c {roundingmode = 2 : i32} : f32
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %r = arith.subf %p, %q fastmath<contract> : f32
  return %r : f32
}
