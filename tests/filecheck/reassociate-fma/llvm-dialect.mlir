// REQUIRES: llvm
// RUN: fma-opt %s -p reassociate-fma | mlir-opt-22 | filecheck %s

// CHECK-LABEL: @sum
// CHECK-NEXT: %[[S:.*]] = llvm.intr.fma(%arg0, %arg1, %arg2)
// CHECK-NEXT: llvm.intr.fma(%arg2, %arg3, %[[S]])
// CHECK-NEXT: llvm.return
llvm.func @sum(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<fast>} : f64
  %q = llvm.fmul %c, %d {fastmathFlags = #llvm.fastmath<fast>} : f64
  %s = llvm.fadd %p, %q {fastmathFlags = #llvm.fastmath<fast>} : f64
  %r = llvm.fadd %s, %c {fastmathFlags = #llvm.fastmath<fast>} : f64
  llvm.return %r : f64
}

// CHECK-LABEL: @with_fmuladd
// CHECK-NEXT: %[[S:.*]] = llvm.intr.fma(%arg2, %arg3, %arg2)
// CHECK-NEXT: llvm.intr.fma(%arg0, %arg1, %[[S]])
// CHECK-NEXT: llvm.return
llvm.func @with_fmuladd(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %q = llvm.fmul %c, %d {fastmathFlags = #llvm.fastmath<fast>} : f64
  %s = llvm.intr.fmuladd(%a, %b, %q) {fastmathFlags = #llvm.fastmath<fast>} : (f64, f64, f64) -> f64
  %r = llvm.fadd %s, %c {fastmathFlags = #llvm.fastmath<fast>} : f64
  llvm.return %r : f64
}

// CHECK-LABEL: @without_nsz
// CHECK-NOT: llvm.intr.fma
// CHECK: llvm.return
llvm.func @without_nsz(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<contract, reassoc>} : f64
  %q = llvm.fmul %c, %d {fastmathFlags = #llvm.fastmath<contract, reassoc>} : f64
  %s = llvm.fadd %p, %q {fastmathFlags = #llvm.fastmath<contract, reassoc>} : f64
  %r = llvm.fadd %s, %c {fastmathFlags = #llvm.fastmath<contract, reassoc>} : f64
  llvm.return %r : f64
}

// CHECK-LABEL: @distributed
// CHECK-NEXT: llvm.intr.fma(%arg0, %arg1, %arg1)
llvm.func @distributed(%x: f64, %y: f64) -> f64 {
  %k = llvm.mlir.constant(1.0 : f64) : f64
  %s = llvm.fadd %x, %k {fastmathFlags = #llvm.fastmath<fast>} : f64
  %r = llvm.fmul %s, %y {fastmathFlags = #llvm.fastmath<fast>} : f64
  llvm.return %r : f64
}

// CHECK-LABEL: @plus_two
// CHECK: llvm.fmul %{{.*}}, %arg1
llvm.func @plus_two(%x: f64, %y: f64) -> f64 {
  %k = llvm.mlir.constant(2.0 : f64) : f64
  %s = llvm.fadd %x, %k {fastmathFlags = #llvm.fastmath<fast>} : f64
  %r = llvm.fmul %s, %y {fastmathFlags = #llvm.fastmath<fast>} : f64
  llvm.return %r : f64
}

// A branch does not end a sum.
// CHECK-LABEL: @across_blocks
// CHECK-NEXT: llvm.br
// CHECK-COUNT-2: llvm.intr.fma(
// CHECK-NEXT: llvm.return
llvm.func @across_blocks(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<fast>} : f64
  %q = llvm.fmul %c, %d {fastmathFlags = #llvm.fastmath<fast>} : f64
  %s = llvm.fadd %p, %q {fastmathFlags = #llvm.fastmath<fast>} : f64
  llvm.br ^end
^end:
  %r = llvm.fadd %s, %c {fastmathFlags = #llvm.fastmath<fast>} : f64
  llvm.return %r : f64
}

// Each of the two blocks has a sum, and the one that runs last is written first.
// CHECK-LABEL: @blocks_out_of_order
// CHECK-NOT: llvm.fmul
// CHECK-COUNT-4: llvm.intr.fma(
// CHECK-NEXT: llvm.br
llvm.func @blocks_out_of_order(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  llvm.br ^first
^end:
  %u = llvm.fmul %a, %c {fastmathFlags = #llvm.fastmath<fast>} : f64
  %v = llvm.fmul %b, %d {fastmathFlags = #llvm.fastmath<fast>} : f64
  %w = llvm.fadd %u, %v {fastmathFlags = #llvm.fastmath<fast>} : f64
  %r = llvm.fadd %w, %t {fastmathFlags = #llvm.fastmath<fast>} : f64
  llvm.return %r : f64
^first:
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<fast>} : f64
  %q = llvm.fmul %c, %d {fastmathFlags = #llvm.fastmath<fast>} : f64
  %s = llvm.fadd %p, %q {fastmathFlags = #llvm.fastmath<fast>} : f64
  %t = llvm.fadd %s, %c {fastmathFlags = #llvm.fastmath<fast>} : f64
  llvm.br ^end
}

// CHECK-LABEL: @not_into_a_loop
// CHECK-NOT: llvm.intr.fma
// CHECK: llvm.return
llvm.func @not_into_a_loop(%a: f64, %b: f64, %c: f64, %d: f64, %t: i1) -> f64 {
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<fast>} : f64
  %q = llvm.fmul %c, %d {fastmathFlags = #llvm.fastmath<fast>} : f64
  %s = llvm.fadd %p, %q {fastmathFlags = #llvm.fastmath<fast>} : f64
  llvm.br ^loop
^loop:
  %r = llvm.fadd %s, %c {fastmathFlags = #llvm.fastmath<fast>} : f64
  llvm.cond_br %t, ^loop, ^end
^end:
  llvm.return %r : f64
}
