// RUN: fma-opt %s -p unfuse-fma | filecheck %s

// This fma computes the rounding error of the product. Splitting it gives 0, so the default guard
// leaves it alone.
// VALUES @residual(0.1, 0.7): as_written=[-4.470348535789981e-10] wrongly_split=[0.0]

// CHECK-LABEL: @residual(
// CHECK-NEXT: %p = arith.mulf %a, %b : f32
// CHECK-NEXT: %n = arith.negf %p : f32
// CHECK-NEXT: %e = math.fma %a, %b, %n : f32
// CHECK-NEXT: return %e : f32
func.func @residual(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %n = arith.negf %p : f32
  %e = math.fma %a, %b, %n : f32
  return %e : f32
}
