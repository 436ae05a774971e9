// RUN: fma-opt %s -p fuse-fma | filecheck %s

// No new fusion. In @split every user of the product is a subtraction, so the multiply dies, and
// the split is destroyed (lo becomes 0). In @renorm the explicit fma keeps the product alive.
// VALUES @split(0.1): unfused=[0.100006103515625, -6.102025508880615e-06] fused=[0.10000000149011612, 0.0]
// VALUES @renorm(0.1, 0.7): unfused=[0.07000000029802322, -4.470348535789981e-10] fused=[0.07000000029802322, -8.940697071579962e-10]

// CHECK-LABEL: @split(
// CHECK-NEXT: %k = arith.constant 4097.0 : f32
// CHECK-NEXT: %t = arith.mulf %a, %k fastmath<contract> : f32
// CHECK-NEXT: %u = arith.subf %t, %a : f32
// CHECK-NEXT: %hi = arith.subf %t, %u : f32
// CHECK-NEXT: %lo = arith.subf %a, %hi fastmath<contract> : f32
// CHECK-NEXT: return %hi, %lo : f32, f32
func.func @split(%a: f32) -> (f32, f32) {
  %k = arith.constant 4097.0 : f32
  %t = arith.mulf %a, %k fastmath<contract> : f32
  %u = arith.subf %t, %a fastmath<contract> : f32
  %hi = arith.subf %t, %u fastmath<contract> : f32
  %lo = arith.subf %a, %hi fastmath<contract> : f32
  return %hi, %lo : f32, f32
}

// CHECK-LABEL: @renorm(
// CHECK-NEXT: %p = arith.mulf %a, %b fastmath<contract> : f32
// CHECK-NEXT: %n = arith.negf %p : f32
// CHECK-NEXT: %e = math.fma %a, %b, %n : f32
// CHECK-NEXT: %s = arith.addf %p, %e : f32
// CHECK-NEXT: %d = arith.subf %s, %p : f32
// CHECK-NEXT: %lo = arith.subf %e, %d fastmath<contract> : f32
// CHECK-NEXT: return %s, %lo : f32, f32
func.func @renorm(%a: f32, %b: f32) -> (f32, f32) {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %n = arith.negf %p : f32
  %e = math.fma %a, %b, %n : f32
  %s = arith.addf %p, %e fastmath<contract> : f32
  %d = arith.subf %s, %p fastmath<contract> : f32
  %lo = arith.subf %e, %d fastmath<contract> : f32
  return %s, %lo : f32, f32
}
