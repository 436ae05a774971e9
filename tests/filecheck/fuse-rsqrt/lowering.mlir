// REQUIRES: llvm
// RUN: fma-opt %s -p fuse-rsqrt | mlir-opt-22 --convert-gpu-to-nvvm | filecheck %s --check-prefix=GPU
// RUN: fma-opt %s -p fuse-rsqrt | mlir-opt-22 --convert-math-to-llvm | filecheck %s --check-prefix=CPU

// GPU: llvm.call @__nv_rsqrtf
// CPU: llvm.intr.sqrt
// CPU-NEXT: llvm.fdiv
gpu.module @kernels {
  func.func @f(%x: f32) -> f32 {
    %one = arith.constant 1.0 : f32
    %s = math.sqrt %x : f32
    %r = arith.divf %one, %s : f32
    return %r : f32
  }
}
