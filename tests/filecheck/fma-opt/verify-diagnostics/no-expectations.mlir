// RUN: fma-opt %s --split-input-file --verify-diagnostics --parsing-diagnostics | filecheck %s

// CHECK: no-expectations.mlir:5:8: error: 'fma.fence' needs floating-point operands, not i32
func.func @f(%a: i32) {
  %r = "fma.fence"(%a) : (i32) -> i32
  return
}

// -----

// CHECK: no-expectations.mlir:12:11: error: use of undefined value %a
"some.op"(%a) : (f32) -> ()
