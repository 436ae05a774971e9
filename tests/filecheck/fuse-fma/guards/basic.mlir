// RUN: fma-opt %s -p fuse-fma | filecheck %s
// RUN: fma-opt %s -p 'fuse-fma{guard=products}' | filecheck %s --check-prefix=PRODUCTS

// CHECK-LABEL: @split_by_add(
// CHECK-NEXT: %k = arith.constant 134217729.0 : f64
// CHECK-NEXT: %t = arith.mulf %k, %a : f64
// CHECK-NEXT: %u = arith.subf %a, %t : f64
// CHECK-NEXT: %hi = arith.addf %u, %t : f64
// CHECK-NEXT: return %hi : f64
// PRODUCTS-LABEL: @split_by_add(
// PRODUCTS-NEXT: %k = arith.constant 134217729.0 : f64
// PRODUCTS-NEXT: %t = arith.mulf %k, %a : f64
// PRODUCTS-NEXT: %u = arith.subf %a, %t : f64
// PRODUCTS-NEXT: %hi = arith.addf %u, %t : f64
// PRODUCTS-NEXT: return %hi : f64
func.func @split_by_add(%a: f64) -> f64 {
  %k = arith.constant 134217729.0 : f64
  %t = arith.mulf %k, %a : f64
  %u = arith.subf %a, %t : f64
  %hi = arith.addf %u, %t : f64
  return %hi : f64
}

// CHECK-LABEL: @split_without_cse(
// CHECK-NEXT: %k = arith.constant 4097.0 : f32
// CHECK-NEXT: %t = arith.mulf %a, %k : f32
// CHECK-NEXT: %again = arith.mulf %k, %a : f32
// CHECK-NEXT: %u = arith.subf %t, %a : f32
// CHECK-NEXT: %hi = arith.subf %again, %u : f32
// CHECK-NEXT: return %hi : f32
// PRODUCTS-LABEL: @split_without_cse(
// PRODUCTS-NEXT: %k = arith.constant 4097.0 : f32
// PRODUCTS-NEXT: %t = arith.mulf %a, %k : f32
// PRODUCTS-NEXT: %again = arith.mulf %k, %a : f32
// PRODUCTS-NEXT: %u = arith.subf %t, %a : f32
// PRODUCTS-NEXT: %hi = arith.subf %again, %u : f32
// PRODUCTS-NEXT: return %hi : f32
func.func @split_without_cse(%a: f32) -> f32 {
  %k = arith.constant 4097.0 : f32
  %t = arith.mulf %a, %k : f32
  %again = arith.mulf %k, %a : f32
  %u = arith.subf %t, %a : f32
  %hi = arith.subf %again, %u : f32
  return %hi : f32
}

// CHECK-LABEL: @two_sum(
// CHECK-NEXT: %p = arith.mulf %a, %b : f32
// CHECK-NEXT: %s = arith.addf %p, %c : f32
// CHECK-NEXT: %z = arith.subf %s, %p : f32
// CHECK-NEXT: %e = arith.subf %c, %z : f32
// CHECK-NEXT: return %s, %e : f32, f32
// PRODUCTS-LABEL: @two_sum(
// PRODUCTS-NEXT: %p = arith.mulf %a, %b : f32
// PRODUCTS-NEXT: %s = arith.addf %p, %c : f32
// PRODUCTS-NEXT: %z = arith.subf %s, %p : f32
// PRODUCTS-NEXT: %e = arith.subf %c, %z : f32
// PRODUCTS-NEXT: return %s, %e : f32, f32
func.func @two_sum(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %p = arith.mulf %a, %b : f32
  %s = arith.addf %p, %c : f32
  %z = arith.subf %s, %p : f32
  %e = arith.subf %c, %z : f32
  return %s, %e : f32, f32
}

// Only the rounded sum cancels here, and it stays one number.
// CHECK-LABEL: @compensated_sum(
// CHECK-NEXT: %neg = arith.negf %c : f32
// CHECK-NEXT: %y = math.fma %a, %b, %neg : f32
// CHECK-NEXT: %t = arith.addf %s, %y : f32
// CHECK-NEXT: %d = arith.subf %t, %s : f32
// CHECK-NEXT: %e = arith.subf %d, %y : f32
// CHECK-NEXT: return %t, %e : f32, f32
// PRODUCTS-LABEL: @compensated_sum(
// PRODUCTS-NEXT: %neg = arith.negf %c : f32
// PRODUCTS-NEXT: %y = math.fma %a, %b, %neg : f32
// PRODUCTS-NEXT: %t = arith.addf %s, %y : f32
// PRODUCTS-NEXT: %d = arith.subf %t, %s : f32
// PRODUCTS-NEXT: %e = arith.subf %d, %y : f32
// PRODUCTS-NEXT: return %t, %e : f32, f32
func.func @compensated_sum(%a: f32, %b: f32, %c: f32, %s: f32) -> (f32, f32) {
  %p = arith.mulf %a, %b : f32
  %y = arith.subf %p, %c : f32
  %t = arith.addf %s, %y : f32
  %d = arith.subf %t, %s : f32
  %e = arith.subf %d, %y : f32
  return %t, %e : f32, f32
}

// CHECK-LABEL: @butterfly(
// CHECK-NEXT: %x = math.fma %a, %b, %c : f32
// CHECK-NEXT: %neg = arith.negf %a : f32
// CHECK-NEXT: %y = math.fma %neg, %b, %c : f32
// CHECK-NEXT: %r = arith.mulf %x, %y : f32
// CHECK-NEXT: return %r : f32
// PRODUCTS-LABEL: @butterfly(
// PRODUCTS-NEXT: %x = math.fma %a, %b, %c : f32
// PRODUCTS-NEXT: %neg = arith.negf %a : f32
// PRODUCTS-NEXT: %y = math.fma %neg, %b, %c : f32
// PRODUCTS-NEXT: %r = arith.mulf %x, %y : f32
// PRODUCTS-NEXT: return %r : f32
func.func @butterfly(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %x = arith.addf %c, %p : f32
  %y = arith.subf %c, %p : f32
  %r = arith.mulf %x, %y : f32
  return %r : f32
}

// CHECK-LABEL: @equal_products(
// CHECK-NEXT: %n = arith.negf %b : f32
// CHECK-NEXT: %p = arith.mulf %a, %b : f32
// CHECK-NEXT: %q = arith.mulf %n, %a : f32
// CHECK-NEXT: %r = arith.addf %p, %q : f32
// CHECK-NEXT: return %r : f32
// PRODUCTS-LABEL: @equal_products(
// PRODUCTS-NEXT: %n = arith.negf %b : f32
// PRODUCTS-NEXT: %p = arith.mulf %a, %b : f32
// PRODUCTS-NEXT: %q = arith.mulf %n, %a : f32
// PRODUCTS-NEXT: %r = arith.addf %p, %q : f32
// PRODUCTS-NEXT: return %r : f32
func.func @equal_products(%a: f32, %b: f32) -> f32 {
  %n = arith.negf %b : f32
  %p = arith.mulf %a, %b : f32
  %q = arith.mulf %n, %a : f32
  %r = arith.addf %p, %q : f32
  return %r : f32
}

// CHECK-LABEL: @equal_constants(
// CHECK-NEXT: %k = arith.constant 0.1 : f32
// CHECK-NEXT: %m = arith.constant -0.1 : f32
// CHECK-NEXT: %p = arith.mulf %a, %k : f32
// CHECK-NEXT: %q = arith.mulf %m, %a : f32
// CHECK-NEXT: %r = arith.addf %q, %p : f32
// CHECK-NEXT: return %r : f32
// PRODUCTS-LABEL: @equal_constants(
// PRODUCTS-NEXT: %k = arith.constant 0.1 : f32
// PRODUCTS-NEXT: %m = arith.constant -0.1 : f32
// PRODUCTS-NEXT: %p = arith.mulf %a, %k : f32
// PRODUCTS-NEXT: %q = arith.mulf %m, %a : f32
// PRODUCTS-NEXT: %r = arith.addf %q, %p : f32
// PRODUCTS-NEXT: return %r : f32
func.func @equal_constants(%a: f32) -> f32 {
  %k = arith.constant 0.1 : f32
  %m = arith.constant -0.1 : f32
  %p = arith.mulf %a, %k : f32
  %q = arith.mulf %m, %a : f32
  %r = arith.addf %q, %p : f32
  return %r : f32
}

// CHECK-LABEL: @doubled_product(
// CHECK-NEXT: %q = arith.mulf %b, %a : f32
// CHECK-NEXT: %r = math.fma %a, %b, %q : f32
// CHECK-NEXT: return %r : f32
// PRODUCTS-LABEL: @doubled_product(
// PRODUCTS-NEXT: %p = arith.mulf %a, %b : f32
// PRODUCTS-NEXT: %q = arith.mulf %b, %a : f32
// PRODUCTS-NEXT: %r = arith.addf %p, %q : f32
// PRODUCTS-NEXT: return %r : f32
func.func @doubled_product(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %q = arith.mulf %b, %a : f32
  %r = arith.addf %p, %q : f32
  return %r : f32
}

// CHECK-LABEL: @discriminant(
// CHECK-NEXT: %k = arith.constant -4.0 : f32
// CHECK-NEXT: %f = arith.mulf %k, %a : f32
// CHECK-NEXT: %q = arith.mulf %f, %c : f32
// CHECK-NEXT: %p = arith.mulf %b, %b : f32
// CHECK-NEXT: %d = arith.addf %p, %q : f32
// CHECK-NEXT: %r = math.sqrt %d : f32
// CHECK-NEXT: return %r : f32
// PRODUCTS-LABEL: @discriminant(
// PRODUCTS-NEXT: %k = arith.constant -4.0 : f32
// PRODUCTS-NEXT: %f = arith.mulf %k, %a : f32
// PRODUCTS-NEXT: %q = arith.mulf %f, %c : f32
// PRODUCTS-NEXT: %p = arith.mulf %b, %b : f32
// PRODUCTS-NEXT: %d = arith.addf %p, %q : f32
// PRODUCTS-NEXT: %r = math.sqrt %d : f32
// PRODUCTS-NEXT: return %r : f32
func.func @discriminant(%a: f32, %b: f32, %c: f32) -> f32 {
  %k = arith.constant -4.0 : f32
  %f = arith.mulf %k, %a : f32
  %q = arith.mulf %f, %c : f32
  %p = arith.mulf %b, %b : f32
  %d = arith.addf %p, %q : f32
  %r = math.sqrt %d : f32
  return %r : f32
}

// CHECK-LABEL: @scaled_logarithm(
// CHECK-NEXT: %p = arith.mulf %a, %a : f32
// CHECK-NEXT: %q = arith.mulf %b, %b : f32
// CHECK-NEXT: %d = arith.subf %p, %q : f32
// CHECK-NEXT: %h = arith.divf %d, %c : f32
// CHECK-NEXT: %r = math.log %h : f32
// CHECK-NEXT: return %r : f32
// PRODUCTS-LABEL: @scaled_logarithm(
// PRODUCTS-NEXT: %p = arith.mulf %a, %a : f32
// PRODUCTS-NEXT: %q = arith.mulf %b, %b : f32
// PRODUCTS-NEXT: %d = arith.subf %p, %q : f32
// PRODUCTS-NEXT: %h = arith.divf %d, %c : f32
// PRODUCTS-NEXT: %r = math.log %h : f32
// PRODUCTS-NEXT: return %r : f32
func.func @scaled_logarithm(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %a : f32
  %q = arith.mulf %b, %b : f32
  %d = arith.subf %p, %q : f32
  %h = arith.divf %d, %c : f32
  %r = math.log %h : f32
  return %r : f32
}

// CHECK-LABEL: @clamped_root(
// CHECK-NEXT: %zero = arith.constant 0.0 : f32
// CHECK-NEXT: %q = arith.mulf %b, %b : f32
// CHECK-NEXT: %neg = arith.negf %q : f32
// CHECK-NEXT: %d = math.fma %a, %a, %neg : f32
// CHECK-NEXT: %m = arith.maximumf %d, %zero : f32
// CHECK-NEXT: %r = math.sqrt %m : f32
// CHECK-NEXT: return %r : f32
// PRODUCTS-LABEL: @clamped_root(
// PRODUCTS-NEXT: %zero = arith.constant 0.0 : f32
// PRODUCTS-NEXT: %p = arith.mulf %a, %a : f32
// PRODUCTS-NEXT: %q = arith.mulf %b, %b : f32
// PRODUCTS-NEXT: %d = arith.subf %p, %q : f32
// PRODUCTS-NEXT: %m = arith.maximumf %d, %zero : f32
// PRODUCTS-NEXT: %r = math.sqrt %m : f32
// PRODUCTS-NEXT: return %r : f32
func.func @clamped_root(%a: f32, %b: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %p = arith.mulf %a, %a : f32
  %q = arith.mulf %b, %b : f32
  %d = arith.subf %p, %q : f32
  %m = arith.maximumf %d, %zero : f32
  %r = math.sqrt %m : f32
  return %r : f32
}

// CHECK-LABEL: @sum_of_squares(
// CHECK-NEXT: %q = arith.mulf %b, %b : f32
// CHECK-NEXT: %s = math.fma %a, %a, %q : f32
// CHECK-NEXT: %r = math.sqrt %s : f32
// CHECK-NEXT: return %r : f32
// PRODUCTS-LABEL: @sum_of_squares(
// PRODUCTS: %s = arith.addf %p, %q : f32
func.func @sum_of_squares(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %a : f32
  %q = arith.mulf %b, %b : f32
  %s = arith.addf %p, %q : f32
  %r = math.sqrt %s : f32
  return %r : f32
}

// CHECK-LABEL: @negated_maximum(
// CHECK-NEXT: %m = arith.maxnumf %y, %x : f32
// CHECK-NEXT: %n = arith.negf %s : f32
// CHECK-NEXT: %ms = arith.mulf %n, %m : f32
// CHECK-NEXT: %p = arith.mulf %s, %x : f32
// CHECK-NEXT: %d = arith.addf %ms, %p : f32
// CHECK-NEXT: return %d : f32
// PRODUCTS-LABEL: @negated_maximum(
// PRODUCTS-NEXT: %m = arith.maxnumf %y, %x : f32
// PRODUCTS-NEXT: %n = arith.negf %s : f32
// PRODUCTS-NEXT: %ms = arith.mulf %n, %m : f32
// PRODUCTS-NEXT: %p = arith.mulf %s, %x : f32
// PRODUCTS-NEXT: %d = arith.addf %ms, %p : f32
// PRODUCTS-NEXT: return %d : f32
func.func @negated_maximum(%x: f32, %y: f32, %s: f32) -> f32 {
  %m = arith.maxnumf %y, %x : f32
  %n = arith.negf %s : f32
  %ms = arith.mulf %n, %m : f32
  %p = arith.mulf %s, %x : f32
  %d = arith.addf %ms, %p : f32
  return %d : f32
}

// CHECK-LABEL: @other_maximum(
// CHECK-NEXT: %m = arith.maximumf %y, %z : f32
// CHECK-NEXT: %neg = arith.negf %m : f32
// CHECK-NEXT: %d = math.fma %x, %s, %neg : f32
// CHECK-NEXT: return %d : f32
// PRODUCTS-LABEL: @other_maximum(
// PRODUCTS-NEXT: %m = arith.maximumf %y, %z : f32
// PRODUCTS-NEXT: %neg = arith.negf %m : f32
// PRODUCTS-NEXT: %d = math.fma %x, %s, %neg : f32
// PRODUCTS-NEXT: return %d : f32
func.func @other_maximum(%x: f32, %y: f32, %z: f32, %s: f32) -> f32 {
  %m = arith.maximumf %y, %z : f32
  %p = arith.mulf %x, %s : f32
  %d = arith.subf %p, %m : f32
  return %d : f32
}
