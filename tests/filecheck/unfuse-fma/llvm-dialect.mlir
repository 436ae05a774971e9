// REQUIRES: llvm
// RUN: fma-opt %s -p unfuse-fma | mlir-opt-22 | filecheck %s
// RUN: fma-opt %s -p 'unfuse-fma{pin=true},fuse-fma' | mlir-opt-22 | filecheck %s --check-prefix=PINNED

// CHECK-LABEL: @permitted
// CHECK-NEXT: %[[P:.*]] = llvm.fmul %arg0, %arg1 {fastmathFlags = #llvm.fastmath<contract>} :
// CHECK-NEXT: llvm.fsub %[[P]], %arg2 {fastmathFlags = #llvm.fastmath<contract>} :
// PINNED-LABEL: @permitted
// PINNED-NEXT: llvm.fmul %arg0, %arg1 {fma.precise} :
// PINNED-NEXT: llvm.fsub %{{.*}}, %arg2 {fma.precise} :
llvm.func @permitted(%a: f64, %b: f64, %c: f64) -> f64 {
  %n = llvm.fneg %c : f64
  %r = llvm.intr.fma(%a, %b, %n) {fastmathFlags = #llvm.fastmath<ninf, contract>} : (f64, f64, f64) -> f64
  llvm.return %r : f64
}

// This is C's fma(), which must round once.
// CHECK-LABEL: @flagless
// CHECK-NEXT: llvm.intr.fma(
llvm.func @flagless(%a: f64, %b: f64, %c: f64) -> f64 {
  %r = llvm.intr.fma(%a, %b, %c) : (f64, f64, f64) -> f64
  llvm.return %r : f64
}

// CHECK-LABEL: @undecided
// CHECK-NEXT: %[[P:.*]] = llvm.fmul %arg0, %arg1 : f64
// CHECK-NEXT: llvm.fadd %[[P]], %arg2 : f64
llvm.func @undecided(%a: f64, %b: f64, %c: f64) -> f64 {
  %r = llvm.intr.fmuladd(%a, %b, %c) : (f64, f64, f64) -> f64
  llvm.return %r : f64
}

// CHECK-LABEL: @rounding_error
// CHECK: llvm.intr.fma(
llvm.func @rounding_error(%a: f64, %b: f64) -> f64 {
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<contract>} : f64
  %n = llvm.fneg %p : f64
  %r = llvm.intr.fma(%a, %b, %n) {fastmathFlags = #llvm.fastmath<contract>} : (f64, f64, f64) -> f64
  llvm.return %r : f64
}
