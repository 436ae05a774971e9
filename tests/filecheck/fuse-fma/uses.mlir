// RUN: fma-opt %s -p fuse-fma | filecheck %s
// RUN: fma-opt %s -p 'fuse-fma{uses=single}' | filecheck %s --check-prefix=SINGLE
// RUN: fma-opt %s -p 'fuse-fma{uses=any}' | filecheck %s --check-prefix=ANY

// CHECK-LABEL: @butterfly(
// CHECK-NEXT: %x = math.fma %a, %b, %c : f32
// CHECK-NEXT: %neg = arith.negf %a : f32
// CHECK-NEXT: %y = math.fma %neg, %b, %c : f32
// CHECK-NEXT: return %x, %y : f32, f32
// SINGLE-LABEL: @butterfly(
// SINGLE-NEXT: %p = arith.mulf %a, %b : f32
// SINGLE-NEXT: %x = arith.addf %c, %p : f32
// SINGLE-NEXT: %y = arith.subf %c, %p : f32
// SINGLE-NEXT: return %x, %y : f32, f32
// ANY-LABEL: @butterfly(
// ANY-NEXT: %x = math.fma %a, %b, %c : f32
// ANY-NEXT: %neg = arith.negf %a : f32
// ANY-NEXT: %y = math.fma %neg, %b, %c : f32
// ANY-NEXT: return %x, %y : f32, f32
func.func @butterfly(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %p = arith.mulf %a, %b : f32
  %x = arith.addf %c, %p : f32
  %y = arith.subf %c, %p : f32
  return %x, %y : f32, f32
}

// CHECK-LABEL: @escapes(
// CHECK-NEXT: %p = arith.mulf %a, %b : f32
// CHECK-NEXT: %n = arith.negf %p : f32
// CHECK-NEXT: %r = arith.addf %n, %c : f32
// CHECK-NEXT: return %r, %p : f32, f32
// SINGLE-LABEL: @escapes(
// SINGLE-NEXT: %p = arith.mulf %a, %b : f32
// SINGLE-NEXT: %n = arith.negf %p : f32
// SINGLE-NEXT: %r = arith.addf %n, %c : f32
// SINGLE-NEXT: return %r, %p : f32, f32
// ANY-LABEL: @escapes(
// ANY-NEXT: %p = arith.mulf %a, %b : f32
// ANY-NEXT: %neg = arith.negf %a : f32
// ANY-NEXT: %r = math.fma %neg, %b, %c : f32
// ANY-NEXT: return %r, %p : f32, f32
func.func @escapes(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %p = arith.mulf %a, %b : f32
  %n = arith.negf %p : f32
  %r = arith.addf %n, %c : f32
  return %r, %p : f32, f32
}

// Every user of %q is an add, but one of them is strict.
// CHECK-LABEL: @strict_user(
// CHECK-NEXT: %q = arith.mulf %a, %b fastmath<contract> : f32
// CHECK-NEXT: %x = arith.addf %q, %c fastmath<contract> : f32
// CHECK-NEXT: %y = arith.addf %q, %a : f32
// CHECK-NEXT: return %x, %y : f32, f32
// SINGLE-LABEL: @strict_user(
// SINGLE-NEXT: %q = arith.mulf %a, %b fastmath<contract> : f32
// SINGLE-NEXT: %x = arith.addf %q, %c fastmath<contract> : f32
// SINGLE-NEXT: %y = arith.addf %q, %a : f32
// SINGLE-NEXT: return %x, %y : f32, f32
// ANY-LABEL: @strict_user(
// ANY-NEXT: %q = arith.mulf %a, %b fastmath<contract> : f32
// ANY-NEXT: %x = math.fma %a, %b, %c fastmath<contract> : f32
// ANY-NEXT: %y = arith.addf %q, %a : f32
// ANY-NEXT: return %x, %y : f32, f32
func.func @strict_user(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %q = arith.mulf %a, %b fastmath<contract> : f32
  %x = arith.addf %q, %c fastmath<contract> : f32
  %y = arith.addf %q, %a : f32
  return %x, %y : f32, f32
}
