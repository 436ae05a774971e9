// RUN: fma-opt %s -p fuse-fma | filecheck %s

#row = affine_map<(i) -> (i)>
#one = affine_map<(i) -> ()>

// The maximum is taken in another linalg op, which computes the product too.
// CHECK-LABEL: @across_ops(
// CHECK-NEXT: %max = linalg.generic
// CHECK-NEXT: ^bb0(%in: f32, %out: f32):
// CHECK-NEXT:   %p = arith.mulf %in, %s : f32
// CHECK-NEXT:   %m = arith.maximumf %out, %p : f32
// CHECK-NEXT:   linalg.yield
// CHECK-NEXT: } -> tensor<f32>
// CHECK-NEXT: %r = linalg.generic
// CHECK-NEXT: ^bb0(%in: f32, %m: f32, %out: f32):
// CHECK-NEXT:   %p = arith.mulf %s, %in : f32
// CHECK-NEXT:   %d = arith.subf %p, %m : f32
// CHECK-NEXT:   linalg.yield
// CHECK-NEXT: } -> tensor<8xf32>
// CHECK-NEXT: return %r : tensor<8xf32>
func.func @across_ops(%x: tensor<8xf32>, %s: f32, %init: tensor<f32>) -> tensor<8xf32> {
  %max = linalg.generic {indexing_maps = [#row, #one], iterator_types = ["reduction"]} ins(%x : tensor<8xf32>) outs(%init : tensor<f32>) {
  ^bb0(%in: f32, %out: f32):
    %p = arith.mulf %in, %s : f32
    %m = arith.maximumf %out, %p : f32
    linalg.yield %m : f32
  } -> tensor<f32>
  %r = linalg.generic {indexing_maps = [#row, #one, #row], iterator_types = ["parallel"]} ins(%x, %max : tensor<8xf32>, tensor<f32>) outs(%x : tensor<8xf32>) {
  ^bb0(%in: f32, %m: f32, %out: f32):
    %p = arith.mulf %s, %in : f32
    %d = arith.subf %p, %m : f32
    linalg.yield %d : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @through_memory(
// CHECK-NEXT: affine.for
// CHECK-NEXT:   %v = affine.load %x[%i] : memref<8xf32>
// CHECK-NEXT:   %old = affine.load %max[] : memref<f32>
// CHECK-NEXT:   %new = arith.maxnumf %old, %v : f32
// CHECK-NEXT:   affine.store %new, %max[] : memref<f32>
// CHECK-NEXT: }
// CHECK-NEXT: affine.for
// CHECK-NEXT:   %v = affine.load %x[%j] : memref<8xf32>
// CHECK-NEXT:   %m = affine.load %max[] : memref<f32>
// CHECK-NEXT:   %p = arith.mulf %v, %s : f32
// CHECK-NEXT:   %q = arith.mulf %m, %s : f32
// CHECK-NEXT:   %d = arith.subf %p, %q : f32
// CHECK-NEXT:   affine.store %d, %x[%j] : memref<8xf32>
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @through_memory(%x: memref<8xf32>, %s: f32, %max: memref<f32>) {
  affine.for %i = 0 to 8 {
    %v = affine.load %x[%i] : memref<8xf32>
    %old = affine.load %max[] : memref<f32>
    %new = arith.maxnumf %old, %v : f32
    affine.store %new, %max[] : memref<f32>
  }
  affine.for %j = 0 to 8 {
    %v = affine.load %x[%j] : memref<8xf32>
    %m = affine.load %max[] : memref<f32>
    %p = arith.mulf %v, %s : f32
    %q = arith.mulf %m, %s : f32
    %d = arith.subf %p, %q : f32
    affine.store %d, %x[%j] : memref<8xf32>
  }
  return
}

// Flash attention: a running maximum over the scaled maximum of a row.
// CHECK-LABEL: @triton(
// CHECK-NEXT: %row = "tt.reduce"(%qk) <{axis = 0 : i32}> ({
// CHECK-NEXT: ^bb0(%a: f32, %b: f32):
// CHECK-NEXT:   %m = arith.maxnumf %a, %b : f32
// CHECK-NEXT:   "tt.reduce.return"(%m) : (f32) -> ()
// CHECK-NEXT: }) : (tensor<8xf32>) -> f32
// CHECK-NEXT: %scaled = arith.mulf %row, %s : f32
// CHECK-NEXT: %max = arith.maxnumf %running, %scaled : f32
// CHECK-NEXT: %maxes = "tt.splat"(%max) : (f32) -> tensor<8xf32>
// CHECK-NEXT: %scales = "tt.splat"(%s) : (f32) -> tensor<8xf32>
// CHECK-NEXT: %p = arith.mulf %qk, %scales : tensor<8xf32>
// CHECK-NEXT: %d = arith.subf %p, %maxes : tensor<8xf32>
// CHECK-NEXT: return %d : tensor<8xf32>
func.func @triton(%qk: tensor<8xf32>, %s: f32, %running: f32) -> tensor<8xf32> {
  %row = "tt.reduce"(%qk) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %m = arith.maxnumf %a, %b : f32
    "tt.reduce.return"(%m) : (f32) -> ()
  }) : (tensor<8xf32>) -> f32
  %scaled = arith.mulf %row, %s : f32
  %max = arith.maxnumf %running, %scaled : f32
  %maxes = "tt.splat"(%max) : (f32) -> tensor<8xf32>
  %scales = "tt.splat"(%s) : (f32) -> tensor<8xf32>
  %p = arith.mulf %qk, %scales : tensor<8xf32>
  %d = arith.subf %p, %maxes : tensor<8xf32>
  return %d : tensor<8xf32>
}
