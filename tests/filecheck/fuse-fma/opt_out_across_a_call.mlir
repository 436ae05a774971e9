// REQUIRES: llvm
// An opt-out holds where a call hides one op of the pair, and LLVM inlines that call later.
// RUN: fma-opt %s -p fuse-fma -o %t.mlir && filecheck %s < %t.mlir
// RUN: mlir-opt-22 %t.mlir --convert-to-llvm | mlir-translate-22 --mlir-to-llvmir | opt-22 -O2 -o %t.bc
// RUN: llc-22 %t.bc -mtriple=x86_64 -mcpu=znver3 -o - | filecheck %s --check-prefix=ASM
// RUN: llc-22 %t.bc -mtriple=aarch64 -o - | filecheck %s --check-prefix=ASM

func.func private @area(%w: f64, %h: f64) -> f64 {
  %area = arith.mulf %w, %h fastmath<contract> : f64
  return %area : f64
}

func.func private @exact_area(%w: f64, %h: f64) -> f64 {
  %area = arith.mulf %w, %h fastmath<contract> {fma.precise} : f64
  return %area : f64
}

// CHECK-LABEL: @precise_add(
// CHECK: arith.addf %area, %rest fastmath<nnan> {fma.precise}
// ASM-LABEL: precise_add:
// ASM-NOT: fmadd
func.func @precise_add(%w: f64, %h: f64, %rest: f64) -> f64 {
  %area = call @area(%w, %h) : (f64, f64) -> f64
  %total = arith.addf %area, %rest fastmath<reassoc,nnan,contract> {fma.precise} : f64
  return %total : f64
}

// CHECK-LABEL: @precise_function(
// CHECK: arith.addf %area, %rest : f64
// ASM-LABEL: precise_function:
// ASM-NOT: fmadd
func.func @precise_function(%w: f64, %h: f64, %rest: f64) -> f64 attributes {fma.precise} {
  %area = call @area(%w, %h) : (f64, f64) -> f64
  %total = arith.addf %area, %rest fastmath<contract> : f64
  return %total : f64
}

// CHECK-LABEL: @precise_multiply(
// CHECK: arith.addf %area, %rest : f64
// ASM-LABEL: precise_multiply:
// ASM-NOT: fmadd
func.func @precise_multiply(%w: f64, %h: f64, %rest: f64) -> f64 {
  %area = call @exact_area(%w, %h) : (f64, f64) -> f64
  %total = arith.addf %area, %rest fastmath<contract> : f64
  return %total : f64
}

// Nothing opts this pair out, so LLVM may fuse it.
// CHECK-LABEL: @free_pair(
// CHECK: arith.addf %area, %rest fastmath<contract>
// ASM-LABEL: free_pair:
// ASM: fmadd
func.func @free_pair(%w: f64, %h: f64, %rest: f64) -> f64 {
  %area = call @area(%w, %h) : (f64, f64) -> f64
  %total = arith.addf %area, %rest fastmath<contract> : f64
  return %total : f64
}
