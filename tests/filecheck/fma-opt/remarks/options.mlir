// RUN: fma-opt %s -p 'fuse-fma{target=znver3 uses=single limit=0}' --remarks -o /dev/null 2>&1 | filecheck %s

func.func @shared(%a: f32, %b: f32, %c: f32) {
  %p = arith.mulf %a, %b : f32
  // CHECK: .mlir:6:{{[0-9]+}}: remark: fuse-fma: not rewritten: the product has several users; uses=all
  %r = arith.addf %p, %c : f32
  %s = arith.addf %p, %a : f32
  return
}

func.func @limit(%a: f32, %b: f32, %c: f32) {
  %p = arith.mulf %a, %b : f32
  // CHECK: .mlir:14:{{[0-9]+}}: remark: fuse-fma: not rewritten: past limit=0
  %r = arith.addf %p, %c : f32
  return
}

func.func @no_native_fma(%a: bf16, %b: bf16, %c: bf16) {
  %p = arith.mulf %a, %b : bf16
  // CHECK: .mlir:21:{{[0-9]+}}: remark: fuse-fma: not rewritten: target znver3 has no FMA instruction for bf16
  %r = arith.addf %p, %c : bf16
  return
}

func.func @modifier_cost(%a: f32, %b: f32, %c: f32) {
  %q = arith.mulf %a, %b : f32
  %p = math.absf %q : f32
  // CHECK: .mlir:29:{{[0-9]+}}: remark: fuse-fma: not rewritten: on target znver3 the abs or swizzle
  %r = arith.addf %p, %c : f32
  return
}

func.func @slower(%a: f32, %b: f32) {
  %s = affine.for %i = 0 to 8 iter_args(%c = %a) -> (f32) {
    %p = arith.mulf %a, %b : f32
    // CHECK: .mlir:37:{{[0-9]+}}: remark: fuse-fma: not rewritten: the loop is faster without it on target znver3
    %r = arith.addf %p, %c : f32
    affine.yield %r : f32
  }
  return
}
