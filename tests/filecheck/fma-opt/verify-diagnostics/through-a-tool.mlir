// REQUIRES: llvm
// mlir-opt reads what xDSL cannot. Its errors and notes are checked, and remarks keep their lines.
// RUN: fma-opt %s -p fuse-fma --split-input-file --verify-diagnostics 2> %t && test ! -s %t
// RUN: grep -v 'prior use here' %s | fma-opt -p fuse-fma --split-input-file --verify-diagnostics 2> %t; test $? = 1
// RUN: grep 'error: unexpected note: prior use here' %t

// expected-note @below {{prior use here}}
func.func @f(%a: f32) {
  // expected-error @below {{expects different type than prior uses}}
  %r = arith.addf %a, %a : f64
  return
}

// -----

func.func @g(%a: f32) -> f32 {
  %size = shape.const_size 1
  %p = arith.mulf %a, %a : f32
  // expected-remark @below {{[fused]}}
  %r = arith.addf %p, %a : f32
  return %r : f32
}
