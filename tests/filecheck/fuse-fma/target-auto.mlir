// RUN: fma-opt %s -p fuse-fma | filecheck %s --check-prefixes=CHECK,AUTO
// RUN: fma-opt %s -p 'fuse-fma{target=generic}' | filecheck %s --check-prefixes=CHECK,GENERIC

// The triple alone names no CPU.
module attributes {llvm.target_triple = "x86_64-pc-linux-gnu"} {
  // CHECK-LABEL: @no_cpu(
  // CHECK: math.fma
  func.func @no_cpu(%x: f32) -> f32 {
    %p = arith.mulf %x, %x : f32
    %s = arith.addf %p, %x : f32
    return %s : f32
  }

  // The tuning CPU gives no instruction.
  // CHECK-LABEL: @baseline(
  // AUTO-NOT: math.fma
  // GENERIC: math.fma
  func.func @baseline(%x: f32) -> f32 attributes {target_cpu = "x86-64", tune_cpu = "znver5"} {
    %p = arith.mulf %x, %x : f32
    %s = arith.addf %p, %x : f32
    return %s : f32
  }

  // CHECK-LABEL: @feature_list(
  // CHECK: math.fma
  func.func @feature_list(%x: f32) -> f32 attributes {target_cpu = "x86-64", target_features = #llvm.target_features<["+sse4.2", "+fma"]>} {
    %p = arith.mulf %x, %x : f32
    %s = arith.addf %p, %x : f32
    return %s : f32
  }

  // CHECK-LABEL: @feature_string(
  // AUTO-NOT: math.fma
  // GENERIC: math.fma
  func.func @feature_string(%x: f32) -> f32 attributes {target_cpu = "haswell", target_features = "+fma,-avx"} {
    %p = arith.mulf %x, %x : f32
    %s = arith.addf %p, %x : f32
    return %s : f32
  }

  // CHECK-LABEL: @passed_through(
  // AUTO-NOT: math.fma
  // GENERIC: math.fma
  func.func @passed_through(%x: f32) -> f32 attributes {passthrough = ["nofree", ["target-cpu", "haswell"], ["target-features", "+avx,-fma"]]} {
    %p = arith.mulf %x, %x : f32
    %s = arith.addf %p, %x : f32
    return %s : f32
  }

  // An FMA is as quick as an add on Skylake, but not on Zen 5.
  // CHECK-LABEL: @sum_on_skylake(
  // CHECK: math.fma
  func.func @sum_on_skylake(%x: f32) -> f32 attributes {target_cpu = "skylake", tune_cpu = "generic"} {
    %r = affine.for %i = 0 to 8 iter_args(%s = %x) -> (f32) {
      %p = arith.mulf %x, %x : f32
      %t = arith.addf %s, %p : f32
      affine.yield %t : f32
    }
    return %r : f32
  }

  // CHECK-LABEL: @sum_tuned_for_zen(
  // AUTO-NOT: math.fma
  // GENERIC: math.fma
  func.func @sum_tuned_for_zen(%x: f32) -> f32 attributes {target_cpu = "skylake", tune_cpu = "znver5"} {
    %r = affine.for %i = 0 to 8 iter_args(%s = %x) -> (f32) {
      %p = arith.mulf %x, %x : f32
      %t = arith.addf %s, %p : f32
      affine.yield %t : f32
    }
    return %r : f32
  }

  // CHECK-LABEL: @vector_bf16(
  // CHECK: math.fma
  func.func @vector_bf16(%x: vector<8xbf16>) -> vector<8xbf16> attributes {target_cpu = "diamondrapids"} {
    %p = arith.mulf %x, %x : vector<8xbf16>
    %s = arith.addf %p, %x : vector<8xbf16>
    return %s : vector<8xbf16>
  }

  // CHECK-LABEL: @scalar_bf16(
  // AUTO-NOT: math.fma
  // GENERIC: math.fma
  func.func @scalar_bf16(%x: bf16) -> bf16 attributes {target_cpu = "diamondrapids"} {
    %p = arith.mulf %x, %x : bf16
    %s = arith.addf %p, %x : bf16
    return %s : bf16
  }
}
