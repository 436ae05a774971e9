// REQUIRES: llvm
// RUN: fma-opt %s -p lower-fma -o %t
// RUN: mlir-opt-22 %t | filecheck %s
// RUN: mlir-translate-22 --mlir-to-llvmir %t | llc-22 -mtriple=x86_64 -mcpu=znver3 \
// RUN:   | filecheck %s --check-prefix=ASM

// CHECK-LABEL: @unprotected
// CHECK-NEXT: llvm.intr.fmuladd
// ASM-LABEL: unprotected:
// ASM: vfmadd
llvm.func @unprotected(%a: f64, %b: f64, %c: f64) -> f64 {
  %r = llvm.intr.fmuladd(%a, %b, %c) : (f64, f64, f64) -> f64
  llvm.return %r : f64
}

// CHECK-LABEL: @fenced
// CHECK-NEXT: %[[P:.*]] = llvm.fmul %arg0, %arg1 : f64
// CHECK-NEXT: llvm.fadd %[[P]], %arg2 : f64
// ASM-LABEL: fenced:
// ASM: vmulsd
// ASM-NEXT: vaddsd
llvm.func @fenced(%a: f64, %b: f64, %c: f64) -> f64 {
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<contract, reassoc>} : f64
  %f = fma.fence %p : f64
  %r = llvm.fadd %f, %c {fastmathFlags = #llvm.fastmath<contract, reassoc>} : f64
  llvm.return %r : f64
}

// No flag could keep LLVM from fusing an fmuladd, so it is split.
// CHECK-LABEL: @precise_fmuladd
// CHECK-NEXT: llvm.fmul %arg0, %arg1 : f64
// CHECK-NEXT: llvm.fadd %{{.*}}, %arg2 : f64
// ASM-LABEL: precise_fmuladd:
// ASM: vmulsd
// ASM-NEXT: vaddsd
llvm.func @precise_fmuladd(%a: f64, %b: f64, %c: f64) -> f64 {
  %r = llvm.intr.fmuladd(%a, %b, %c) {fma.precise} : (f64, f64, f64) -> f64
  llvm.return %r : f64
}

// CHECK-LABEL: @precise_function
// CHECK-SAME: -> f64 {
// CHECK-NOT: contract
// ASM-LABEL: precise_function:
// ASM-NOT: vfmadd
llvm.func @precise_function(%a: f64, %b: f64, %c: f64) -> f64 attributes {fma.precise} {
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<contract>} : f64
  %s = llvm.fadd %p, %c {fastmathFlags = #llvm.fastmath<contract>} : f64
  %r = llvm.intr.fmuladd(%s, %b, %c) : (f64, f64, f64) -> f64
  llvm.return %r : f64
}
