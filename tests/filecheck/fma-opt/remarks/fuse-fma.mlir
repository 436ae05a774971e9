// RUN: fma-opt %s -p fuse-fma --remarks -o /dev/null 2>&1 | filecheck %s

func.func @fused(%a: f32, %b: f32, %c: f32) {
  %p = arith.mulf %a, %b : f32
  // CHECK: .mlir:6:{{[0-9]+}}: remark: fuse-fma: fused into math.fma [fused] (with arith.mulf at 4:8, from a.c:3:4)
  %r = arith.addf %p, %c : f32 loc("name"("a.c":3:4))
  return
}

func.func @other_use(%a: f32, %b: f32, %c: f32) {
  %p = arith.mulf %a, %b : f32
  // CHECK: .mlir:13:{{[0-9]+}}: remark: fuse-fma: not rewritten: another use keeps the multiply alive; uses=any {{.*}} because of arith.divf at 14:8
  %r = arith.addf %p, %c : f32
  %d = arith.divf %p, %c : f32
  return
}

func.func @flags(%a: f32, %b: f32, %c: f32) {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  // CHECK: .mlir:21:{{[0-9]+}}: remark: fuse-fma: not rewritten: an op lacks fastmath<contract>; add it, or pass assume=contract
  %r = arith.addf %p, %c : f32
  return
}

func.func @precise(%a: f32, %b: f32, %c: f32) {
  %p = arith.mulf %a, %b {fma.precise} : f32
  // CHECK: .mlir:28:{{[0-9]+}}: remark: fuse-fma: not rewritten: fma.precise opts it out
  %r = arith.addf %p, %c : f32
  return
}

func.func @fence(%a: f32, %b: f32, %c: f32) {
  %q = arith.mulf %a, %b : f32
  %p = fma.fence %q : f32
  // CHECK: .mlir:36:{{[0-9]+}}: remark: fuse-fma: not rewritten: an fma.fence stands between
  %r = arith.addf %p, %c : f32
  return
}

func.func @rounding_mode(%a: f32, %b: f32, %c: f32) {
  %p = arith.mulf %a, %b {roundingmode = 1 : i32} : f32
  // CHECK: .mlir:43:{{[0-9]+}}: remark: fuse-fma: not rewritten: an op has a rounding mode
  %r = arith.addf %p, %c : f32
  return
}

func.func @type(%a: f80, %b: f80, %c: f80) {
  %p = arith.mulf %a, %b : f80
  // CHECK: .mlir:50:{{[0-9]+}}: remark: fuse-fma: not rewritten: f80 is not among the chosen types
  %r = arith.addf %p, %c : f80
  return
}

func.func @guard(%a: f32, %b: f32, %c: f32) {
  %p = arith.mulf %a, %b : f32
  %q = arith.mulf %b, %a : f32
  // CHECK: .mlir:58:{{[0-9]+}}: remark: fuse-fma: not rewritten: guard equal-products: {{.*}} guard=off allows it
  %r = arith.subf %p, %q : f32
  return
}

func.func @both_operands(%a: f32, %b: f32, %c: f32) {
  %p = arith.mulf %a, %b : f32
  // CHECK: .mlir:65:{{[0-9]+}}: remark: fuse-fma: not rewritten: both operands come from one product
  %r = arith.addf %p, %p : f32
  return
}

func.func @rival(%a: f32, %b: f32, %c: f32) {
  %p = arith.mulf %a, %b : f32
  %q = arith.mulf %b, %c : f32
  // CHECK: .mlir:73:{{[0-9]+}}: remark: fuse-fma: not rewritten: an add takes one product, {{.*}} because of arith.mulf at 70:8
  %r = arith.addf %p, %q : f32
  return
}

func.func @loop(%a: f32, %b: f32, %c: f32) {
  %p = arith.mulf %a, %b : f32
  affine.for %i = 0 to 8 {
    // CHECK: .mlir:81:{{[0-9]+}}: remark: fuse-fma: not rewritten: the multiply is outside the add's loop
    %r = arith.addf %p, %c : f32
  }
  return
}

func.func @barrier(%a: f32, %b: f32, %c: f32) {
  %p = arith.mulf %a, %b : f32
  %e = arith.extf %p : f32 to f64
  // CHECK: .mlir:90:{{[0-9]+}}: remark: fuse-fma: not rewritten: arith.extf stands between
  %r = arith.addf %e, %e : f64
  return
}

func.func @dialect(%a: f32, %b: f32, %c: f32) {
  %p = "stablehlo.multiply"(%a, %b) : (f32, f32) -> f32
  // CHECK: .mlir:97:{{[0-9]+}}: remark: fuse-fma: not rewritten: the arithmetic is in the stablehlo dialect
  %r = "stablehlo.add"(%p, %c) : (f32, f32) -> f32
  return
}

func.func @named_op(%m: memref<2x2xf32>) {
  // CHECK: .mlir:103:{{[0-9]+}}: remark: fuse-fma: not rewritten: the body of linalg.matmul follows from its name
  linalg.matmul ins(%m, %m : memref<2x2xf32>, memref<2x2xf32>) outs(%m : memref<2x2xf32>)
  return
}

func.func @contraction(%x: memref<8xf32>, %z: memref<f32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]} ins(%x, %x : memref<8xf32>, memref<8xf32>) outs(%z : memref<f32>) {
  ^bb0(%a: f32, %b: f32, %c: f32):
    %p = arith.mulf %a, %b : f32
    // CHECK: .mlir:112:{{[0-9]+}}: remark: fuse-fma: not rewritten: {{.*}} contractions=true allows it
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  }
  return
}

func.func @separate_ops(%x: tensor<8xf32>) {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) {
  ^bb0(%a: f32, %b: f32):
    %p = arith.mulf %a, %b : f32
    linalg.yield %p : f32
  } -> tensor<8xf32>
  %z = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%y : tensor<8xf32>) outs(%x : tensor<8xf32>) {
  ^bb0(%p: f32, %c: f32):
    // CHECK: .mlir:127:{{[0-9]+}}: remark: fuse-fma: not rewritten: {{.*}} run mlir-opt --linalg-fuse-elementwise-ops first
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<8xf32>
  return
}

func.func @reduction(%a: f32, %b: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%s = %a) -> (f32) {
    %p = arith.mulf %a, %b fastmath<fast> : f32
    // CHECK: .mlir:137:{{[0-9]+}}: remark: fuse-fma: not rewritten: {{.*}} take reassoc off the add
    %t = arith.addf %s, %p fastmath<fast> : f32
    affine.yield %t : f32
  }
  return %r : f32
}
