// RUN: fma-opt %s -p convert-fma-to-riscv | fma-opt | filecheck %s

// CHECK-LABEL: @folded(
// CHECK-NOT: arith.negf
// CHECK: fma_riscv.fnmadd.d
func.func @folded(%a: f64, %b: f64, %c: f64) -> f64 {
  %x = arith.negf %a : f64
  %z = arith.negf %c : f64
  %r = math.fma %x, %b, %z : f64
  return %r : f64
}

// A minus on the result cannot go into the instruction: it would flip the sign of a zero.
// CHECK-LABEL: @negated_result(
// CHECK: riscv.fmadd.d
// CHECK: fma_riscv.fsgnjn.d
func.func @negated_result(%a: f64, %b: f64, %c: f64) -> f64 {
  %s = math.fma %a, %b, %c : f64
  %r = arith.negf %s : f64
  return %r : f64
}

// CHECK-LABEL: @half(
// CHECK-NEXT: math.fma %a, %a, %a : f16
func.func @half(%a: f16) -> f16 {
  %r = math.fma %a, %a, %a : f16
  return %r : f16
}
