// RUN: fma-opt %s -p 'unfuse-fma{pin=true},fuse-fma' | filecheck %s

// The function has no flag left, and the strict pair still stays.
// CHECK-LABEL: @beside_strict_ops(
// CHECK-NEXT: %product = arith.mulf %a, %b {fma.precise} : f32
// CHECK-NEXT: %f = arith.addf %product, %c {fma.precise} : f32
// CHECK-NEXT: %p = arith.mulf %f, %b : f32
// CHECK-NEXT: %r = arith.addf %p, %c : f32
// CHECK-NEXT: return %r : f32
func.func @beside_strict_ops(%a: f32, %b: f32, %c: f32) -> f32 {
  %f = math.fma %a, %b, %c fastmath<contract> : f32
  %p = arith.mulf %f, %b : f32
  %r = arith.addf %p, %c : f32
  return %r : f32
}

// CHECK-LABEL: @alone(
// CHECK-NEXT: %product = arith.mulf %a, %b {fma.precise} : f32
// CHECK-NEXT: %r = arith.addf %product, %c {fma.precise} : f32
// CHECK-NEXT: return %r : f32
func.func @alone(%a: f32, %b: f32, %c: f32) -> f32 {
  %r = math.fma %a, %b, %c fastmath<contract> : f32
  return %r : f32
}
