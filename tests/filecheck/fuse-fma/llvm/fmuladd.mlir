// REQUIRES: llvm
// RUN: fma-opt %s -p fuse-fma | mlir-opt-22 | filecheck %s --check-prefixes=CHECK,FUSED
// RUN: fma-opt %s -p 'fuse-fma{target=x86-64}' | mlir-opt-22 | filecheck %s --check-prefixes=CHECK,SPLIT
// RUN: fma-opt %s -p 'fuse-fma{types=f32}' | mlir-opt-22 | filecheck %s --check-prefixes=CHECK,SPLIT
// RUN: fma-opt %s -p 'fuse-fma{limit=0}' | mlir-opt-22 | filecheck %s --check-prefixes=CHECK,SPLIT
// RUN: fma-opt %s -p 'fuse-fma{target=znver3}' | mlir-opt-22 | filecheck %s --check-prefix=TIMED

// It needs no flag to fuse.
// CHECK-LABEL: @flagless
// FUSED-NEXT: llvm.intr.fma(%arg0, %arg1, %arg2) :
// SPLIT-NEXT: %[[P:.*]] = llvm.fmul %arg0, %arg1 : f64
// SPLIT-NEXT: llvm.fadd %[[P]], %arg2 : f64
// CHECK-NEXT: llvm.return
llvm.func @flagless(%a: f64, %b: f64, %c: f64) -> f64 {
  %r = llvm.intr.fmuladd(%a, %b, %c) : (f64, f64, f64) -> f64
  llvm.return %r : f64
}

// A refusal takes `contract` off both halves, and leaves the other flags.
// CHECK-LABEL: @flagged
// FUSED-NEXT: llvm.intr.fma({{.*}}<nnan, contract>
// SPLIT-NEXT: llvm.fmul {{.*}}<nnan>
// SPLIT-NEXT: llvm.fadd {{.*}}<nnan>
llvm.func @flagged(%a: f64, %b: f64, %c: f64) -> f64 {
  %r = llvm.intr.fmuladd(%a, %b, %c) {fastmathFlags = #llvm.fastmath<nnan, contract>} : (f64, f64, f64) -> f64
  llvm.return %r : f64
}

// CHECK-LABEL: @precise
// CHECK-NEXT: llvm.fmul %arg0, %arg1 {fma.precise} : f64
// CHECK-NEXT: llvm.fadd %{{.*}}, %arg2 {fma.precise} : f64
llvm.func @precise(%a: f64, %b: f64, %c: f64) -> f64 {
  %r = llvm.intr.fmuladd(%a, %b, %c) {fastmathFlags = #llvm.fastmath<contract>, fma.precise} : (f64, f64, f64) -> f64
  llvm.return %r : f64
}

// Its add takes no other product.
// CHECK-LABEL: @product_as_addend
// CHECK-NEXT: %[[Q:.*]] = llvm.fmul %arg2, %arg2
// FUSED-NEXT: llvm.intr.fma(%arg0, %arg1, %[[Q]])
// SPLIT-NEXT: llvm.fmul %arg0, %arg1 : f64
llvm.func @product_as_addend(%a: f64, %b: f64, %c: f64) -> f64 {
  %q = llvm.fmul %c, %c {fastmathFlags = #llvm.fastmath<contract>} : f64
  %r = llvm.intr.fmuladd(%a, %b, %q) {fastmathFlags = #llvm.fastmath<contract>} : (f64, f64, f64) -> f64
  llvm.return %r : f64
}

// a*b - b*a, as Clang writes it.
// CHECK-LABEL: @guarded
// CHECK-NEXT: %[[Q:.*]] = llvm.fmul %arg1, %arg0 : f64
// CHECK-NEXT: %[[P:.*]] = llvm.fmul %arg0, %arg1 : f64
// CHECK-NEXT: llvm.fsub %[[P]], %[[Q]] : f64
llvm.func @guarded(%a: f64, %b: f64) -> f64 {
  %q = llvm.fmul %b, %a : f64
  %n = llvm.fneg %q : f64
  %r = llvm.intr.fmuladd(%a, %b, %n) : (f64, f64, f64) -> f64
  llvm.return %r : f64
}

// On Zen 3 the sum waits 3 cycles for an add, and 4 for an FMA.
// CHECK-LABEL: @carried_addend
// FUSED: llvm.intr.fma(
// TIMED-LABEL: @carried_addend
// TIMED: %[[P:.*]] = llvm.fmul %arg0, %arg1 : f64
// TIMED-NEXT: llvm.fadd %[[P]], %{{.*}} : f64
llvm.func @carried_addend(%a: f64, %b: f64, %c: f64, %t: i1) -> f64 {
  llvm.br ^loop(%c : f64)
^loop(%s: f64):
  %r = llvm.intr.fmuladd(%a, %b, %s) : (f64, f64, f64) -> f64
  llvm.cond_br %t, ^loop(%r : f64), ^end
^end:
  llvm.return %r : f64
}

// CHECK-LABEL: @carried_factor
// TIMED-LABEL: @carried_factor
// TIMED: llvm.intr.fma(
llvm.func @carried_factor(%a: f64, %b: f64, %c: f64, %t: i1) -> f64 {
  llvm.br ^loop(%c : f64)
^loop(%s: f64):
  %r = llvm.intr.fmuladd(%a, %s, %b) : (f64, f64, f64) -> f64
  llvm.cond_br %t, ^loop(%r : f64), ^end
^end:
  llvm.return %r : f64
}
