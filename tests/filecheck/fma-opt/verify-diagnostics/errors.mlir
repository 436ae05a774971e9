// Errors of the parser, of the verifier and of a pass, and a warning that comes before a failure.
// RUN: fma-opt %s -p lower-fma,x86-regalloc-verify-liveness --split-input-file --verify-diagnostics 2> %t | filecheck %s
// RUN: test ! -s %t

// expected-error @+1 {{use of undefined value %a}}
"some.op"(%a) : (f32) -> ()

// -----

func.func @verifier(%a: i32) {
  // expected-error @+1 {{'fma.fence' needs floating-point operands}}
  %r = "fma.fence"(%a) : (i32) -> i32
  return
}

// -----

func.func @warned(%a: f32) -> f32 {
  // expected-warning @+1 {{neither the op before this fence}}
  %r = fma.fence %a : f32
  return %r : f32
}

x86_func.func @pass(%p: !x86.reg64<rax>) {
  // expected-error @+1 {{should not be read}}
  %q = x86.r.inc %p : (!x86.reg64<rax>) -> !x86.reg64<rax>
  "test.op"(%p) : (!x86.reg64<rax>) -> ()
  x86_func.ret
}

// -----

// A chunk that fails as expected prints nothing.
// CHECK-NOT: {{error|@verifier|@warned}}
// CHECK: func.func private @sound
func.func private @sound()
