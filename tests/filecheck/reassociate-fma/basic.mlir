// RUN: fma-opt %s -p reassociate-fma | filecheck %s

// CHECK-LABEL: @two_products(
// CHECK-NEXT: %sum = math.fma %a, %b, %e fastmath<fast> : f32
// CHECK-NEXT: %r = math.fma %c, %d, %sum fastmath<fast> : f32
// CHECK-NEXT: return %r : f32
func.func @two_products(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<fast> : f32
  %q = arith.mulf %c, %d fastmath<fast> : f32
  %s = arith.addf %p, %q fastmath<fast> : f32
  %r = arith.addf %s, %e fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: @mixed_signs(
// CHECK-NEXT: %neg = arith.negf %a fastmath<fast> : f32
// CHECK-NEXT: %sum = math.fma %neg, %b, %e fastmath<fast> : f32
// CHECK-NEXT: %sum_1 = math.fma %c, %d, %sum fastmath<fast> : f32
// CHECK-NEXT: %r = math.fma %neg, %d, %sum_1 fastmath<fast> : f32
// CHECK-NEXT: return %r : f32
func.func @mixed_signs(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<fast> : f32
  %q = arith.mulf %c, %d fastmath<fast> : f32
  %u = arith.mulf %a, %d fastmath<fast> : f32
  %s = arith.subf %p, %q fastmath<fast> : f32
  %n = arith.negf %s : f32
  %t = arith.subf %e, %u fastmath<fast> : f32
  %r = arith.addf %n, %t fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: @after_fusing(
// CHECK-NEXT: %sum = math.fma %c, %d, %e fastmath<fast> : f32
// CHECK-NEXT: %r = math.fma %a, %b, %sum fastmath<fast> : f32
// CHECK-NEXT: return %r : f32
func.func @after_fusing(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32) -> f32 {
  %q = arith.mulf %c, %d fastmath<fast> : f32
  %s = math.fma %a, %b, %q fastmath<fast> : f32
  %r = arith.addf %s, %e fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: @shared_sum(
// CHECK-NEXT: %p = arith.mulf %a, %b fastmath<fast> : f32
// CHECK-NEXT: %q = arith.mulf %c, %d fastmath<fast> : f32
// CHECK-NEXT: %s = arith.addf %p, %q fastmath<fast> : f32
// CHECK-NEXT: %r = arith.addf %s, %e fastmath<fast> : f32
// CHECK-NEXT: return %r, %s : f32, f32
func.func @shared_sum(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32) -> (f32, f32) {
  %p = arith.mulf %a, %b fastmath<fast> : f32
  %q = arith.mulf %c, %d fastmath<fast> : f32
  %s = arith.addf %p, %q fastmath<fast> : f32
  %r = arith.addf %s, %e fastmath<fast> : f32
  return %r, %s : f32, f32
}

// CHECK-LABEL: @without_nsz(
// CHECK-NEXT: %p = arith.mulf %a, %b fastmath<fast> : f32
// CHECK-NEXT: %q = arith.mulf %c, %d fastmath<fast> : f32
// CHECK-NEXT: %s = arith.addf %p, %q fastmath<contract,reassoc> : f32
// CHECK-NEXT: %r = arith.addf %s, %e fastmath<fast> : f32
// CHECK-NEXT: return %r : f32
func.func @without_nsz(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<fast> : f32
  %q = arith.mulf %c, %d fastmath<fast> : f32
  %s = arith.addf %p, %q fastmath<contract,reassoc> : f32
  %r = arith.addf %s, %e fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: @precise(
// CHECK-NEXT: %p = arith.mulf %a, %b fastmath<fast> : f32
// CHECK-NEXT: %q = arith.mulf %c, %d fastmath<fast> : f32
// CHECK-NEXT: %s = arith.addf %p, %q fastmath<nnan,ninf,nsz,arcp,afn> {fma.precise} : f32
// CHECK-NEXT: %r = arith.addf %s, %e fastmath<fast> : f32
// CHECK-NEXT: return %r : f32
func.func @precise(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<fast> : f32
  %q = arith.mulf %c, %d fastmath<fast> : f32
  %s = arith.addf %p, %q fastmath<fast> {fma.precise} : f32
  %r = arith.addf %s, %e fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: @guarded(
// CHECK-NEXT: %p = arith.mulf %a, %b fastmath<fast> : f32
// CHECK-NEXT: %q = arith.mulf %b, %a fastmath<fast> : f32
// CHECK-NEXT: %s = arith.addf %p, %e fastmath<nnan,ninf,nsz,arcp,afn> : f32
// CHECK-NEXT: %r = arith.subf %s, %q fastmath<nnan,ninf,nsz,arcp,afn> : f32
// CHECK-NEXT: return %r : f32
func.func @guarded(%a: f32, %b: f32, %e: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<fast> : f32
  %q = arith.mulf %b, %a fastmath<fast> : f32
  %s = arith.addf %p, %e fastmath<fast> : f32
  %r = arith.subf %s, %q fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: @plus_one(
// CHECK-NEXT: %r = math.fma %x, %y, %y fastmath<fast> : f32
// CHECK-NEXT: return %r : f32
func.func @plus_one(%x: f32, %y: f32) -> f32 {
  %k = arith.constant 1.0 : f32
  %s = arith.addf %k, %x fastmath<fast> : f32
  %r = arith.mulf %y, %s fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: @minus_one(
// CHECK-NEXT: %neg = arith.negf %y fastmath<fast> : f32
// CHECK-NEXT: %r = math.fma %x, %y, %neg fastmath<fast> : f32
// CHECK-NEXT: return %r : f32
func.func @minus_one(%x: f32, %y: f32) -> f32 {
  %k = arith.constant 1.0 : f32
  %s = arith.subf %x, %k fastmath<fast> : f32
  %r = arith.mulf %s, %y fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: @one_minus(
// CHECK-NEXT: %neg = arith.negf %x fastmath<fast> : f32
// CHECK-NEXT: %r = math.fma %neg, %y, %y fastmath<fast> : f32
// CHECK-NEXT: return %r : f32
func.func @one_minus(%x: f32, %y: f32) -> f32 {
  %k = arith.constant 1.0 : f32
  %s = arith.subf %k, %x fastmath<fast> : f32
  %r = arith.mulf %s, %y fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: @plus_two(
// CHECK-NEXT: %k = arith.constant 2.0 : f32
// CHECK-NEXT: %s = arith.addf %x, %k fastmath<fast> : f32
// CHECK-NEXT: %r = arith.mulf %s, %y fastmath<fast> : f32
// CHECK-NEXT: return %r : f32
func.func @plus_two(%x: f32, %y: f32) -> f32 {
  %k = arith.constant 2.0 : f32
  %s = arith.addf %x, %k fastmath<fast> : f32
  %r = arith.mulf %s, %y fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: @without_ninf(
// CHECK-NEXT: %k = arith.constant 1.0 : f32
// CHECK-NEXT: %s = arith.addf %x, %k fastmath<contract,reassoc,nsz> : f32
// CHECK-NEXT: %r = arith.mulf %s, %y fastmath<fast> : f32
// CHECK-NEXT: return %r : f32
func.func @without_ninf(%x: f32, %y: f32) -> f32 {
  %k = arith.constant 1.0 : f32
  %s = arith.addf %x, %k fastmath<contract,reassoc,nsz> : f32
  %r = arith.mulf %s, %y fastmath<fast> : f32
  return %r : f32
}

// The add will take the product, which saves more.
// CHECK-LABEL: @horner(
// CHECK-NEXT: %k = arith.constant 1.0 : f32
// CHECK-NEXT: %p = arith.mulf %x, %y fastmath<fast> : f32
// CHECK-NEXT: %s = arith.addf %p, %k fastmath<fast> : f32
// CHECK-NEXT: %r = arith.mulf %s, %y fastmath<fast> : f32
// CHECK-NEXT: return %r : f32
func.func @horner(%x: f32, %y: f32) -> f32 {
  %k = arith.constant 1.0 : f32
  %p = arith.mulf %x, %y fastmath<fast> : f32
  %s = arith.addf %p, %k fastmath<fast> : f32
  %r = arith.mulf %s, %y fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: @carried_joins_last(
// CHECK-NEXT: %r = affine.for
// CHECK-NEXT:   %sum = arith.mulf %a, %b fastmath<fast> : f32
// CHECK-NEXT:   %sum_1 = math.fma %b, %c, %sum fastmath<fast> : f32
// CHECK-NEXT:   %u = arith.addf %sum_1, %s fastmath<fast> : f32
// CHECK-NEXT:   affine.yield %u : f32
// CHECK-NEXT: }
// CHECK-NEXT: return %r : f32
func.func @carried_joins_last(%a: f32, %b: f32, %c: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%s = %a) -> (f32) {
    %p = arith.mulf %a, %b fastmath<fast> : f32
    %t = arith.addf %s, %p fastmath<fast> : f32
    %q = arith.mulf %b, %c fastmath<fast> : f32
    %u = arith.addf %t, %q fastmath<fast> : f32
    affine.yield %u : f32
  }
  return %r : f32
}
