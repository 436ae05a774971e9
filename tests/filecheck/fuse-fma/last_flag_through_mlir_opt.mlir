// REQUIRES: llvm
// The record of a lost flag survives mlir-opt, and does not stand in the way to LLVM IR.
// RUN: fma-opt %s -p fuse-fma,lower-fma | mlir-opt-22 --canonicalize -o %t.mlir
// RUN: fma-opt %t.mlir -p 'fuse-fma{guard=off}' | filecheck %s
// RUN: mlir-opt-22 %t.mlir --convert-to-llvm | mlir-translate-22 --mlir-to-llvmir | grep fadd

// CHECK-COUNT-2: fp.had_flags
// CHECK-NOT: math.fma
func.func @f(%a: f32, %b: f32) -> i32 {
  %p = arith.mulf %a, %b : f32
  %s = arith.addf %p, %b fastmath<contract> : f32
  %i = arith.fptosi %s : f32 to i32
  return %i : i32
}

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @g(%a: f32, %b: f32) -> i32 {
      %p = arith.mulf %a, %b : f32
      %s = arith.addf %p, %b fastmath<contract> : f32
      %i = arith.fptosi %s : f32 to i32
      gpu.return %i : i32
    }
  }
}
