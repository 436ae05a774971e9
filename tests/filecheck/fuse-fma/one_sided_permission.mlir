// RUN: fma-opt %s -p fuse-fma | filecheck %s

// In a function that has flags, both ops need contract; no other flag stands in for it. In
// @right_only the left product is strict but the right one may be fused.

// CHECK-LABEL: @strict_mul(
// CHECK-NEXT: %p = arith.mulf %a, %b : f32
// CHECK-NEXT: %r = arith.addf %p, %c fastmath<fast> : f32
// CHECK-NEXT: return %r : f32
func.func @strict_mul(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %r = arith.addf %p, %c fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: @strict_add(
// CHECK-NEXT: %p = arith.mulf %a, %b fastmath<fast> : f32
// CHECK-NEXT: %r = arith.addf %p, %c : f32
// CHECK-NEXT: return %r : f32
func.func @strict_add(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<fast> : f32
  %r = arith.addf %p, %c : f32
  return %r : f32
}

// CHECK-LABEL: @other_flags(
// CHECK-NEXT: %p = arith.mulf %a, %b fastmath<reassoc,nnan,ninf,nsz,arcp,afn> : f32
// CHECK-NEXT: %r = arith.addf %p, %c fastmath<reassoc,nnan,ninf,nsz,arcp,afn> : f32
// CHECK-NEXT: return %r : f32
func.func @other_flags(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<reassoc,nnan,ninf,nsz,arcp,afn> : f32
  %r = arith.addf %p, %c fastmath<reassoc,nnan,ninf,nsz,arcp,afn> : f32
  return %r : f32
}

// CHECK-LABEL: @right_only(
// CHECK-NEXT: %p = arith.mulf %a, %b : f32
// CHECK-NEXT: %r = math.fma %c, %d, %p fastmath<contract> : f32
// CHECK-NEXT: return %r : f32
func.func @right_only(%a: f32, %b: f32, %c: f32, %d: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %q = arith.mulf %c, %d fastmath<contract> : f32
  %r = arith.addf %p, %q fastmath<contract> : f32
  return %r : f32
}
