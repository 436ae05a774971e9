// RUN: fma-opt %s -p fuse-fma | filecheck %s
// RUN: fma-opt %s -p 'fuse-fma{assume=none}' | filecheck %s --check-prefix=NONE
// RUN: fma-opt %s -p 'fuse-fma{assume=fast types=f64,f80}' | filecheck %s --check-prefix=WIDE

// CHECK-LABEL: @no_flags(
// CHECK-NEXT: %r = math.fma %a, %b, %c : f32
// CHECK-NEXT: return %r : f32
// NONE-LABEL: @no_flags(
// NONE-NEXT: %p = arith.mulf %a, %b : f32
// NONE-NEXT: %r = arith.addf %p, %c : f32
// NONE-NEXT: return %r : f32
// WIDE-LABEL: @no_flags(
// WIDE-NEXT: %p = arith.mulf %a, %b : f32
// WIDE-NEXT: %r = arith.addf %p, %c : f32
// WIDE-NEXT: return %r : f32
func.func @no_flags(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %r = arith.addf %p, %c : f32
  return %r : f32
}

// CHECK-LABEL: @flags_elsewhere(
// CHECK-NEXT: %p = arith.mulf %a, %b : f64
// CHECK-NEXT: %s = arith.addf %p, %c : f64
// CHECK-NEXT: %r = arith.divf %s, %a fastmath<arcp> : f64
// CHECK-NEXT: return %r : f64
// NONE-LABEL: @flags_elsewhere(
// NONE-NEXT: %p = arith.mulf %a, %b : f64
// NONE-NEXT: %s = arith.addf %p, %c : f64
// NONE-NEXT: %r = arith.divf %s, %a fastmath<arcp> : f64
// NONE-NEXT: return %r : f64
// WIDE-LABEL: @flags_elsewhere(
// WIDE-NEXT: %s = math.fma %a, %b, %c : f64
// WIDE-NEXT: %r = arith.divf %s, %a fastmath<arcp> : f64
// WIDE-NEXT: return %r : f64
func.func @flags_elsewhere(%a: f64, %b: f64, %c: f64) -> f64 {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %r = arith.divf %s, %a fastmath<arcp> : f64
  return %r : f64
}

// CHECK-LABEL: @flagged(
// CHECK-NEXT: %r = math.fma %a, %b, %c fastmath<contract> : f32
// CHECK-NEXT: return %r : f32
// NONE-LABEL: @flagged(
// NONE-NEXT: %r = math.fma %a, %b, %c fastmath<contract> : f32
// NONE-NEXT: return %r : f32
// WIDE-LABEL: @flagged(
// WIDE-NEXT: %p = arith.mulf %a, %b fastmath<contract,nsz> : f32
// WIDE-NEXT: %r = arith.addf %p, %c fastmath<reassoc> : f32
// WIDE-NEXT: return %r : f32
func.func @flagged(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<contract,nsz> : f32
  %r = arith.addf %p, %c fastmath<contract,reassoc> : f32
  return %r : f32
}

// CHECK-LABEL: @extended(
// CHECK-NEXT: %p = arith.mulf %a, %b : f80
// CHECK-NEXT: %r = arith.addf %p, %c : f80
// CHECK-NEXT: return %r : f80
// NONE-LABEL: @extended(
// NONE-NEXT: %p = arith.mulf %a, %b : f80
// NONE-NEXT: %r = arith.addf %p, %c : f80
// NONE-NEXT: return %r : f80
// WIDE-LABEL: @extended(
// WIDE-NEXT: %r = math.fma %a, %b, %c : f80
// WIDE-NEXT: return %r : f80
func.func @extended(%a: f80, %b: f80, %c: f80) -> f80 {
  %p = arith.mulf %a, %b : f80
  %r = arith.addf %p, %c : f80
  return %r : f80
}
