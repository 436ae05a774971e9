// RUN: fma-opt %s -p fuse-fma | filecheck %s

// CHECK-LABEL: func.func @variance(
// CHECK: %s = arith.subf
func.func @variance(%a: f64, %b: f64, %c: f64) {
  %q = arith.divf %a, %b : f64
  %p = arith.mulf %c, %c : f64
  %s = arith.subf %q, %p : f64
  %r = math.sqrt %s : f64
  return
}

// CHECK-LABEL: func.func @product_first(
// CHECK: %s = arith.subf
func.func @product_first(%a: f64, %b: f64, %c: f64) {
  %q = arith.divf %a, %b : f64
  %p = arith.mulf %c, %c : f64
  %s = arith.subf %p, %q : f64
  %t = arith.divf %s, %b : f64
  %r = math.log %t : f64
  return
}

// CHECK-LABEL: func.func @negated_quotient(
// CHECK: %s = arith.addf
func.func @negated_quotient(%a: f64, %b: f64, %c: f64) {
  %q = arith.divf %a, %b : f64
  %p = arith.mulf %c, %c : f64
  %n = arith.negf %q : f64
  %s = arith.addf %n, %p : f64
  %r = math.rsqrt %s : f64
  return
}

// CHECK-LABEL: func.func @a_sum(
// CHECK: %s = math.fma
func.func @a_sum(%a: f64, %b: f64, %c: f64) {
  %q = arith.divf %a, %b : f64
  %p = arith.mulf %c, %c : f64
  %s = arith.addf %q, %p : f64
  %r = math.sqrt %s : f64
  return
}

// CHECK-LABEL: func.func @clamped(
// CHECK: %s = math.fma
func.func @clamped(%a: f64, %b: f64, %c: f64) {
  %q = arith.divf %a, %b : f64
  %p = arith.mulf %c, %c : f64
  %zero = arith.constant 0.0 : f64
  %s = arith.subf %q, %p : f64
  %t = arith.maxnumf %s, %zero : f64
  %r = math.sqrt %t : f64
  return
}

// CHECK-LABEL: func.func @no_root(
// CHECK: %s = math.fma
func.func @no_root(%a: f64, %b: f64, %c: f64) {
  %q = arith.divf %a, %b : f64
  %p = arith.mulf %c, %c : f64
  %s = arith.subf %q, %p : f64
  %r = math.exp %s : f64
  return
}
