// REQUIRES: llvm
// RUN: fma-opt %s -p fuse-fma --remarks -o /dev/null 2>&1 | filecheck %s

llvm.func @fused(%a: f64, %b: f64, %c: f64) -> f64 {
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<contract>} : f64
  // CHECK: .mlir:7:{{.*}} fused into llvm.intr.fma [fused] (with llvm.fmul at 5:
  %s = llvm.fadd %p, %c {fastmathFlags = #llvm.fastmath<contract>} : f64
  // CHECK-NEXT: .mlir:9:{{.*}} fused into llvm.intr.fma [fused]
  %r = llvm.intr.fmuladd(%s, %b, %c) : (f64, f64, f64) -> f64
  llvm.return %r : f64
}

llvm.func @flagless(%a: f64, %b: f64, %c: f64) -> f64 {
  %p = llvm.fmul %a, %b : f64
  // CHECK-NEXT: .mlir:16:{{.*}} pass assume=contract [flags]
  %r = llvm.fadd %p, %c : f64
  llvm.return %r : f64
}

llvm.func @guarded(%a: f64, %b: f64) -> f64 {
  %q = llvm.fmul %b, %a : f64
  %n = llvm.fneg %q : f64
  // CHECK-NEXT: .mlir:24:{{.*}} guard equal-products: {{.*}} [guard]
  %r = llvm.intr.fmuladd(%a, %b, %n) : (f64, f64, f64) -> f64
  llvm.return %r : f64
}

// The header's argument is the last product after the loop, and an earlier one inside it.
llvm.func @out_of_a_loop(%a: f64, %t: i1) -> f64 {
  llvm.br ^header(%a : f64)
^header(%x: f64):
  llvm.cond_br %t, ^body, ^end
^body:
  %s = llvm.fadd %x, %a {fastmathFlags = #llvm.fastmath<contract>} : f64
  %p = llvm.fmul %s, %a {fastmathFlags = #llvm.fastmath<contract>} : f64
  llvm.br ^header(%p : f64)
^end:
  // CHECK-NEXT: .mlir:39:{{.*}} llvm.br stands between {{.*}} [barrier]
  %r = llvm.fadd %x, %a {fastmathFlags = #llvm.fastmath<contract>} : f64
  llvm.return %r : f64
}

// Integer arithmetic is no site.
// CHECK-NOT: remark
llvm.func @integers(%a: i64) -> i64 {
  %p = llvm.mul %a, %a : i64
  %r = llvm.add %p, %a : i64
  llvm.return %r : i64
}
