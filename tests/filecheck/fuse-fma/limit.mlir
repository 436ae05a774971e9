// RUN: fma-opt %s -p 'fuse-fma{limit=1}' | filecheck %s

// CHECK-LABEL: @first(
// CHECK-NEXT: %r = math.fma %a, %b, %c fastmath<contract> : f32
// CHECK-NEXT: return %r : f32
func.func @first(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %r = arith.addf %p, %c fastmath<contract> : f32
  return %r : f32
}

// CHECK-LABEL: @second(
// CHECK-NEXT: %p = arith.mulf %a, %b fastmath<contract> : f32
// CHECK-NEXT: %r = arith.addf %p, %c : f32
// CHECK-NEXT: return %r : f32
func.func @second(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %r = arith.addf %p, %c fastmath<contract> : f32
  return %r : f32
}
