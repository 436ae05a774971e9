// RUN: fma-opt %s -p fuse-fma | filecheck %s

// The two functions differ only in addf operand order, so the same product is fused in both and
// they return the same bits.
// VALUES @ab_cd(0.1, 0.3, 0.7, 0.9): unfused=[0.6599999666213989] fused=[0.6600000262260437]
// VALUES @cd_ab(0.1, 0.3, 0.7, 0.9): unfused=[0.6599999666213989] fused=[0.6600000262260437]
// VALUES @ab_cd(0.7, 0.9, 0.1, 0.3): unfused=[0.6599999666213989] fused=[0.6599999666213989]

// CHECK-LABEL: @ab_cd(
// CHECK-NEXT: %q = arith.mulf %c, %d fastmath<contract> : f32
// CHECK-NEXT: %r = math.fma %a, %b, %q fastmath<contract> : f32
// CHECK-NEXT: return %r : f32
func.func @ab_cd(%a: f32, %b: f32, %c: f32, %d: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %q = arith.mulf %c, %d fastmath<contract> : f32
  %r = arith.addf %p, %q fastmath<contract> : f32
  return %r : f32
}

// CHECK-LABEL: @cd_ab(
// CHECK-NEXT: %q = arith.mulf %c, %d fastmath<contract> : f32
// CHECK-NEXT: %r = math.fma %a, %b, %q fastmath<contract> : f32
// CHECK-NEXT: return %r : f32
func.func @cd_ab(%a: f32, %b: f32, %c: f32, %d: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %q = arith.mulf %c, %d fastmath<contract> : f32
  %r = arith.addf %q, %p fastmath<contract> : f32
  return %r : f32
}
