// Each way to name a line. Remarks that are expected need no --remarks, and are not printed.
// RUN: fma-opt %s -p fuse-fma --verify-diagnostics 2> %t | filecheck %s && test ! -s %t
// RUN: fma-opt %s -p fuse-fma --verify-diagnostics --remarks 2> %t | filecheck %s && test ! -s %t
// RUN: fma-opt %s -p fuse-fma --verify-diagnostics --split-input-file 2> %t | filecheck %s && test ! -s %t

// CHECK-LABEL: @places
// CHECK-COUNT-5: math.fma
func.func @places(%a: f32, %b: f32) -> f32 {
  %p0 = arith.mulf %a, %a : f32
  %r0 = arith.addf %p0, %b : f32  // expected-remark {{fused into math.fma}}
  %p1 = arith.mulf %r0, %a : f32
  // expected-remark@+1 {{[fused]}}
  %r1 = arith.addf %p1, %b : f32
  %p2 = arith.mulf %r1, %a : f32
  %r2 = arith.addf %p2, %b : f32

  // expected-remark @-2 {{fuse-fma: fused}}
  %p3 = arith.mulf %r2, %a : f32
  %r3 = arith.addf %p3, %b : f32
  // expected-remark @above {{[fused]}}
  %p4 = arith.mulf %r3, %a : f32
  // expected-remark-re @below {{into {{math|llvm}}.fma [fused] (with arith.mulf at {{[[:digit:]]+}}:}}
  %r4 = arith.addf %p4, %b : f32
  return %r4 : f32
}

// -----

// @above and @below pass over other expectations, and one line may hold several.
// CHECK-LABEL: @several
func.func @several(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %p = arith.mulf %a, %a : f32
  %q = arith.mulf %b, %b : f32
  // expected-remark @below {{[fused]}}
  // expected-remark @below {{[rival]}}
  %r = arith.addf %p, %q : f32
  %u = arith.mulf %a, %c : f32
  %v = arith.mulf %b, %c : f32
  %s = arith.addf %u, %v : f32  // expected-remark {{[fused]}} expected-remark {{[rival]}}
  return %r, %s : f32, f32
}
