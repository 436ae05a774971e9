// RUN: fma-opt %s -p fuse-fma | filecheck %s

// c - a*b must become fma(-a, b, c), never -fma(a, b, -c). A negation outside the sum stays
// outside without nsz.
// VALUES @rsub(2.0, 3.0, 6.0): correct=[0.0] wrong_rewrite=[-0.0]
// VALUES @neg_sum(2.0, 3.0, -6.0): correct=[-0.0] wrong_rewrite=[0.0]

// CHECK-LABEL: @rsub(
// CHECK-NEXT: %neg = arith.negf %a fastmath<contract> : f32
// CHECK-NEXT: %r = math.fma %neg, %b, %c fastmath<contract> : f32
// CHECK-NEXT: return %r : f32
func.func @rsub(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %r = arith.subf %c, %p fastmath<contract> : f32
  return %r : f32
}

// CHECK-LABEL: @neg_sum(
// CHECK-NEXT: %s = math.fma %a, %b, %c fastmath<contract> : f32
// CHECK-NEXT: %r = arith.negf %s fastmath<contract> : f32
// CHECK-NEXT: return %r : f32
func.func @neg_sum(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %s = arith.addf %p, %c fastmath<contract> : f32
  %r = arith.negf %s fastmath<contract> : f32
  return %r : f32
}
