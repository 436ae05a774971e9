// RUN: fma-check %s --json > %t; test $? = 1 && grep -E '"(function|status)"' %t | filecheck %s

// Only the second product does harm.
// CHECK: @second
// CHECK-NEXT: "harm"
func.func @second(%x: f32, %y: f32) -> f32 {
  %two = arith.constant 2.0 : f32
  %exact = arith.mulf %x, %two : f32
  %p = arith.mulf %y, %y : f32
  %d = arith.subf %exact, %p : f32
  %r = math.sqrt %d : f32
  return %r : f32
}

// CHECK: @fenced
// CHECK-NEXT: "unchanged"
func.func @fenced(%x: f32, %y: f32) -> f32 {
  %p = arith.mulf %y, %y : f32
  %f = fma.fence %p : f32
  %d = arith.subf %x, %f : f32
  return %d : f32
}

// CHECK: @forbidden
// CHECK-NEXT: "unchanged"
func.func @forbidden(%x: f32, %y: f32) -> f32 {
  %p = arith.mulf %y, %y fastmath<contract> : f32
  %d = arith.subf %x, %p : f32
  return %d : f32
}
