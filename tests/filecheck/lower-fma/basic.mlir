// RUN: fma-opt %s -p lower-fma | filecheck %s

// CHECK-LABEL: @fence(
// CHECK-NEXT: %p = arith.mulf %a, %b fastmath<nnan,ninf,nsz,arcp,afn> : f32
// CHECK-NEXT: %n = arith.negf %p : f32
// CHECK-NEXT: %m = arith.negf %n : f32
// CHECK-NEXT: %r = arith.addf %m, %c fastmath<nsz> : f32
// CHECK-NEXT: return %r : f32
func.func @fence(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<fast> : f32
  %n = arith.negf %p : f32
  %f = fma.fence %n : f32
  %m = arith.negf %f : f32
  %r = arith.addf %m, %c fastmath<contract,nsz> : f32
  return %r : f32
}

// CHECK-LABEL: @precise(
// CHECK-NEXT: %p = arith.mulf %a, %b fastmath<contract> : f32
// CHECK-NEXT: %s = arith.addf %p, %c {tag} : f32
// CHECK-NEXT: %r = arith.addf %s, %a fastmath<contract> : f32
// CHECK-NEXT: return %r : f32
func.func @precise(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %s = arith.addf %p, %c fastmath<contract> {fma.precise, tag} : f32
  %r = arith.addf %s, %a fastmath<contract> : f32
  return %r : f32
}

// CHECK-LABEL: @around(
// CHECK-NEXT: %p = arith.mulf %a, %b : f32
// CHECK-NEXT: %r = arith.addf %p, %a : f32
// CHECK-NEXT: func.return %r : f32
func.func @around(%a: f32, %b: f32) -> f32 attributes {fma.precise} {
  %p = arith.mulf %a, %b fastmath<contract,reassoc> : f32
  %r = arith.addf %p, %a fastmath<contract> : f32
  return %r : f32
}

// CHECK-LABEL: @llvm_dialect(
// CHECK-NEXT: %r = llvm.fadd %a, %a : f32
// CHECK-NEXT: return %r : f32
func.func @llvm_dialect(%a: f32) -> f32 {
  %r = llvm.fadd %a, %a {fastmathFlags = #llvm.fastmath<contract>, fma.precise} : f32
  return %r : f32
}
