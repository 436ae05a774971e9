// RUN: fma-opt %s -p unfuse-fma | filecheck %s

// CHECK-LABEL: @rounding_error(
// CHECK-NEXT: %p = arith.mulf %b, %a : f32
// CHECK-NEXT: %n = arith.negf %a : f32
// CHECK-NEXT: %e = math.fma %n, %b, %p : f32
// CHECK-NEXT: return %e : f32
func.func @rounding_error(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %b, %a : f32
  %n = arith.negf %a : f32
  %e = math.fma %n, %b, %p : f32
  return %e : f32
}

// CHECK-LABEL: @other_product(
// CHECK-NEXT: %p = arith.mulf %a, %c : f32
// CHECK-NEXT: %product = arith.mulf %a, %b : f32
// CHECK-NEXT: %e = arith.subf %product, %p : f32
// CHECK-NEXT: return %e : f32
func.func @other_product(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %c : f32
  %n = arith.negf %p : f32
  %e = math.fma %a, %b, %n : f32
  return %e : f32
}

// CHECK-LABEL: @minus_as_subtraction(
// CHECK-NEXT: %z = arith.constant -0.0 : f32
// CHECK-NEXT: %p = arith.mulf %a, %b : f32
// CHECK-NEXT: %n = arith.subf %z, %p : f32
// CHECK-NEXT: %e = math.fma %a, %b, %n : f32
// CHECK-NEXT: return %e : f32
func.func @minus_as_subtraction(%a: f32, %b: f32) -> f32 {
  %z = arith.constant -0.0 : f32
  %p = arith.mulf %a, %b : f32
  %n = arith.subf %z, %p : f32
  %e = math.fma %a, %b, %n : f32
  return %e : f32
}
