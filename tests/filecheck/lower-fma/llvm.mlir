// REQUIRES: llvm
// RUN: fma-opt %s -p lower-fma | mlir-opt-22 --convert-to-llvm | mlir-translate-22 --mlir-to-llvmir \
// RUN:   | llc-22 -mtriple=x86_64 -mcpu=znver3 | filecheck %s

// CHECK-LABEL: unprotected:
// CHECK: vfmadd
func.func @unprotected(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<fast> : f32
  %r = arith.addf %p, %c fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: fenced:
// CHECK: vmulss
// CHECK-NEXT: vaddss
func.func @fenced(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<fast> : f32
  %f = fma.fence %p : f32
  %r = arith.addf %f, %c fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: precise:
// CHECK: vmulss
// CHECK-NEXT: vaddss
func.func @precise(%a: f32, %b: f32, %c: f32) -> f32 attributes {fma.precise} {
  %p = arith.mulf %a, %b fastmath<fast> : f32
  %r = arith.addf %p, %c fastmath<fast> : f32
  return %r : f32
}
