// The two expectations below are false, so --verify-diagnostics fails and names each of them.
// RUN: fma-opt %s -p fuse-fma --remarks --verify-diagnostics 2> %t; test $? = 1
// RUN: filecheck %s --strict-whitespace < %t
func.func @f(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %a : f32
  // expected-remark @+1 {{this text is never printed}}
  %r = arith.addf %p, %b : f32
  // expected-error @+1 {{nor this}}
  return %r : f32
}
// CHECK: .mlir:7:8: error: unexpected remark: fuse-fma: fused into math.fma
// CHECK-NEXT: .mlir:6:6: error: expected remark "this text is never printed" was not produced
// CHECK-NEXT: .mlir:8:6: error: expected error "nor this" was not produced
