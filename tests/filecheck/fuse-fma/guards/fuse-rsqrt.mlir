// RUN: fma-opt %s -p 'fuse-rsqrt{guard=decisions}' | filecheck %s --check-prefixes=CHECK,KEPT
// RUN: fma-opt %s -p fuse-rsqrt | filecheck %s --check-prefixes=CHECK,KNOWN

// CHECK-LABEL: func.func @compared(
// KEPT: %r = arith.divf %one, %root fastmath<nnan,ninf,nsz> : f64
// KNOWN: math.rsqrt
func.func @compared(%a: f64) {
  %one = arith.constant 1.0 : f64
  %root = math.sqrt %a fastmath<fast> : f64
  %r = arith.divf %one, %root fastmath<fast> : f64
  %is = arith.cmpf olt, %r, %a : f64
  return
}

// CHECK-LABEL: func.func @one_of_two_divides(
// KEPT-NOT: math.rsqrt
// KNOWN: math.rsqrt
func.func @one_of_two_divides(%a: f64, %b: f64) {
  %one = arith.constant 1.0 : f64
  %root = math.sqrt %a fastmath<fast> : f64
  %r = arith.divf %one, %root fastmath<fast> : f64
  %t = arith.divf %b, %root fastmath<fast> : f64
  %is = arith.cmpf olt, %t, %a : f64
  return
}

// CHECK-LABEL: func.func @a_power(
// KEPT: math.powf
// KNOWN: math.rsqrt
func.func @a_power(%a: f64) {
  %k = arith.constant -0.5 : f64
  %r = math.powf %a, %k fastmath<fast> : f64
  %i = arith.fptosi %r : f64 to i64
  return
}

// CHECK-LABEL: func.func @only_the_operand_is_compared(
// CHECK: math.rsqrt
func.func @only_the_operand_is_compared(%a: f64) {
  %one = arith.constant 1.0 : f64
  %root = math.sqrt %a fastmath<fast> : f64
  %r = arith.divf %one, %root fastmath<fast> : f64
  %is = arith.cmpf olt, %a, %one : f64
  return
}

// CHECK-LABEL: func.func @an_equal_quotient_stays(
// CHECK-NOT: math.rsqrt
func.func @an_equal_quotient_stays(%a: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %root = math.sqrt %a fastmath<fast> : f64
  %r = arith.divf %one, %root fastmath<fast> : f64
  %again = math.sqrt %a fastmath<fast> : f64
  %t = arith.divf %one, %again fastmath<fast> : f64
  return %again : f64
}

// CHECK-LABEL: func.func @equal_quotients_both_go(
// CHECK: %r = math.rsqrt
// CHECK: %t = math.rsqrt
func.func @equal_quotients_both_go(%a: f64) {
  %one = arith.constant 1.0 : f64
  %root = math.sqrt %a fastmath<fast> : f64
  %r = arith.divf %one, %root fastmath<fast> : f64
  %again = math.sqrt %a fastmath<fast> : f64
  %t = arith.divf %one, %again fastmath<fast> : f64
  return
}
