// RUN: fma-opt %s -p 'reassociate-fma{assume=fast guard=decisions}' | filecheck %s --check-prefixes=CHECK,KEPT
// RUN: fma-opt %s -p 'reassociate-fma{assume=fast}' | filecheck %s --check-prefixes=CHECK,KNOWN

// CHECK-LABEL: func.func @compared_sum(
// KEPT-NOT: math.fma
// KNOWN: %t = math.fma
func.func @compared_sum(%a: f64, %b: f64, %c: f64, %d: f64, %e: f64) {
  %p = arith.mulf %a, %a : f64
  %q = arith.mulf %c, %c : f64
  %s = arith.addf %p, %q : f64
  %t = arith.addf %s, %e : f64
  %is = arith.cmpf olt, %t, %a : f64
  return
}

// CHECK-LABEL: func.func @compared_product(
// KEPT-NOT: math.fma
// KNOWN: %t = math.fma
func.func @compared_product(%a: f64, %b: f64, %c: f64) {
  %one = arith.constant 1.0 : f64
  %s = arith.addf %b, %one : f64
  %t = arith.mulf %s, %c : f64
  %is = arith.cmpf olt, %t, %a : f64
  return
}

// CHECK-LABEL: func.func @compared_term(
// CHECK: %t = math.fma
func.func @compared_term(%a: f64, %b: f64, %c: f64, %d: f64, %e: f64) {
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.addf %p, %q : f64
  %t = arith.addf %s, %e : f64
  %is = arith.cmpf olt, %e, %a : f64
  return
}

// CHECK-LABEL: func.func @floored_sum(
// CHECK-NOT: math.fma
// CHECK: return
func.func @floored_sum(%a: f64, %b: f64, %c: f64, %d: f64, %e: f64) {
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.addf %p, %q : f64
  %t = arith.addf %s, %e : f64
  %r = math.floor %t : f64
  return
}

// CHECK-LABEL: func.func @floored_product(
// CHECK-NOT: math.fma
// CHECK: return
func.func @floored_product(%b: f64, %c: f64) {
  %one = arith.constant 1.0 : f64
  %s = arith.addf %b, %one : f64
  %t = arith.mulf %s, %c : f64
  %r = math.floor %t : f64
  return
}

// CHECK-LABEL: func.func @an_equal_product_stays(
// CHECK-NOT: math.fma
// CHECK: return
func.func @an_equal_product_stays(%b: f64, %c: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %s = arith.addf %b, %one : f64
  %t = arith.mulf %s, %c : f64
  %s2 = arith.addf %one, %b : f64
  %t2 = arith.mulf %c, %s2 : f64
  return %s2 : f64
}

// CHECK-LABEL: func.func @equal_products_both_go(
// CHECK: %t = math.fma
// CHECK: %t2 = math.fma
func.func @equal_products_both_go(%b: f64, %c: f64) {
  %one = arith.constant 1.0 : f64
  %s = arith.addf %b, %one : f64
  %t = arith.mulf %s, %c : f64
  %s2 = arith.addf %one, %b : f64
  %t2 = arith.mulf %c, %s2 : f64
  return
}

// CHECK-LABEL: func.func @across_blocks(
// CHECK: %t = math.fma
func.func @across_blocks(%a: f64, %b: f64, %c: f64, %d: f64, %e: f64) {
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.addf %p, %q : f64
  cf.br ^next
^next:
  %t = arith.addf %s, %e : f64
  return
}

// CHECK-LABEL: func.func @not_into_a_loop(
// CHECK-NOT: math.fma
// CHECK: return
func.func @not_into_a_loop(%a: f64, %b: f64, %c: f64, %d: f64, %e: f64, %n: index) {
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 1 : index
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.addf %p, %q : f64
  scf.for %j = %i0 to %n step %i1 {
    %t = arith.addf %s, %e : f64
  }
  return
}
