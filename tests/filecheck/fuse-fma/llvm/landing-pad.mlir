// REQUIRES: llvm
// RUN: fma-opt %s -p fuse-fma -o %t && filecheck %s < %t && mlir-opt-22 %t -o /dev/null

llvm.func @may_throw()
llvm.func @personality(...) -> i32

// The negation leaves the loop, but a landing pad must stay the first op of its block.
// CHECK: llvm.landingpad
// CHECK-NEXT: llvm.fneg
// CHECK: llvm.intr.fma
llvm.func @f(%a: f64, %again: i1, %m: !llvm.ptr) attributes {personality = @personality} {
  llvm.invoke @may_throw() to ^end unwind ^pad(%a : f64) : () -> ()
^pad(%c: f64):
  %caught = llvm.landingpad cleanup : !llvm.struct<(ptr, i32)>
  llvm.br ^loop
^loop:
  %x = llvm.load %m : !llvm.ptr -> f64
  %p = llvm.fmul %x, %a {fastmathFlags = #llvm.fastmath<contract>} : f64
  %r = llvm.fsub %p, %c {fastmathFlags = #llvm.fastmath<contract>} : f64
  llvm.store %r, %m : f64, !llvm.ptr
  llvm.cond_br %again, ^loop, ^end
^end:
  llvm.return
}
