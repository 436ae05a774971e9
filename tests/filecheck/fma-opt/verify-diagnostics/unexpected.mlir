// Once a file expects anything, each of its chunks is held to its own expectations.
// RUN: rm -f %t.mlir
// RUN: fma-opt %s -p fuse-fma,lower-fma --split-input-file --verify-diagnostics -o %t.mlir 2> %t; test $? = 1
// RUN: filecheck %s < %t && test ! -e %t.mlir
// RUN: fma-opt %s -p fuse-fma --split-input-file --verify-diagnostics --remarks 2> %t; test $? = 1
// RUN: filecheck %s --check-prefix=ASKED < %t

// Remarks count only if they are asked for or expected.
// CHECK-NOT: remark
// ASKED: unexpected.mlir:13:8: error: unexpected remark: fuse-fma: fused
func.func @fused(%a: f32) -> f32 {
  %p = arith.mulf %a, %a : f32
  %r = arith.addf %p, %a : f32
  return %r : f32
}

// -----

// CHECK: unexpected.mlir:20:7: error: unexpected error: use of undefined value %a
"a.b"(%a) : (f32) -> ()

// -----

// CHECK-NEXT: unexpected.mlir:26:8: error: unexpected warning: neither the op before
func.func @warned(%a: f32) -> f32 {
  %r = fma.fence %a : f32
  return %r : f32
}

// -----

// CHECK-NEXT: unexpected.mlir:33:4: error: 'error' diagnostic emitted when expecting a 'warning'
// expected-warning @+1 {{undefined value}}
"a.b"(%a) : (f32) -> ()

// -----

// The line that an error quotes is no part of its message.
// CHECK-NEXT: unexpected.mlir:40:7: error: unexpected error: use of undefined value %a
"a.b"(%a) : (f32) -> ()  // expected-error {{only in this comment}}

// An expectation does not reach into the next chunk.
// expected-error @+2 {{undefined value}}
// -----
"a.b"(%a) : (f32) -> ()
// CHECK-NEXT: unexpected.mlir:45:7: error: unexpected error: use of undefined value %a
// CHECK-NEXT: unexpected.mlir:33:4: error: expected warning "undefined value" was not produced
// CHECK-NEXT: unexpected.mlir:40:29: error: expected error "only in this comment" was not produced
// CHECK-NEXT: unexpected.mlir:43:4: error: expected error "undefined value" was not produced
