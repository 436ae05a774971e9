// A keep list's warning has no place in the input, so @unknown expects it.
// RUN: echo %s:99 > %t.keep
// RUN: fma-opt %s -p fuse-fma --keep %t.keep --verify-diagnostics 2> %t && test ! -s %t
// RUN: fma-opt %s -p fuse-fma --verify-diagnostics 2> %t; test $? = 1
// RUN: grep 'keep-list.mlir:7:4: error: expected warning "matches no" was not produced' %t

// expected-warning @unknown {{matches no}}
func.func @f(%a: f32) -> f32 {
  %p = arith.mulf %a, %a : f32
  %r = arith.addf %p, %a : f32
  return %r : f32
}
