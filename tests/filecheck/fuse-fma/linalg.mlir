// RUN: fma-opt %s -p fuse-fma | filecheck %s
// RUN: fma-opt %s -p 'fuse-fma{contractions=true}' | filecheck %s --check-prefix=ALL

#each = affine_map<(i) -> (i)>
#one = affine_map<(i) -> ()>

// CHECK-LABEL: @contraction(
// CHECK-NEXT: linalg.generic
// CHECK-NEXT: ^bb0(%a: f32, %b: f32, %out: f32):
// CHECK-NEXT:   %p = arith.mulf %a, %b : f32
// CHECK-NEXT:   %r = arith.addf %out, %p : f32
// CHECK-NEXT:   linalg.yield
// CHECK-NEXT: }
// CHECK-NEXT: return
// ALL-LABEL: @contraction(
// ALL-NEXT: linalg.generic
// ALL-NEXT: ^bb0(%a: f32, %b: f32, %out: f32):
// ALL-NEXT:   %r = math.fma %a, %b, %out : f32
// ALL-NEXT:   linalg.yield
// ALL-NEXT: }
// ALL-NEXT: return
func.func @contraction(%x: memref<8xf32>, %y: memref<8xf32>, %z: memref<f32>) {
  linalg.generic {indexing_maps = [#each, #each, #one], iterator_types = ["reduction"]} ins(%x, %y : memref<8xf32>, memref<8xf32>) outs(%z : memref<f32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  }
  return
}

// CHECK-LABEL: @not_reduced(
// CHECK-NEXT: linalg.generic
// CHECK-NEXT: ^bb0(%a: f32, %b: f32, %out: f32):
// CHECK-NEXT:   %r = math.fma %a, %b, %out : f32
// CHECK-NEXT:   linalg.yield
// CHECK-NEXT: }
// CHECK-NEXT: return
// ALL-LABEL: @not_reduced(
// ALL-NEXT: linalg.generic
// ALL-NEXT: ^bb0(%a: f32, %b: f32, %out: f32):
// ALL-NEXT:   %r = math.fma %a, %b, %out : f32
// ALL-NEXT:   linalg.yield
// ALL-NEXT: }
// ALL-NEXT: return
func.func @not_reduced(%x: memref<8xf32>, %y: memref<8xf32>, %z: memref<8xf32>) {
  linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel"]} ins(%x, %y : memref<8xf32>, memref<8xf32>) outs(%z : memref<8xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  }
  return
}

// CHECK-LABEL: @named(
// CHECK-NEXT: "linalg.unheard_of"(%x) ({
// CHECK-NEXT: ^bb0(%a: f32, %out: f32):
// CHECK-NEXT:   %p = arith.mulf %a, %a : f32
// CHECK-NEXT:   %r = arith.addf %out, %p : f32
// CHECK-NEXT:   "linalg.yield"(%r) : (f32) -> ()
// CHECK-NEXT: }) : (memref<2x2xf32>) -> ()
// CHECK-NEXT: return
// ALL-LABEL: @named(
// ALL-NEXT: "linalg.unheard_of"(%x) ({
// ALL-NEXT: ^bb0(%a: f32, %out: f32):
// ALL-NEXT:   %p = arith.mulf %a, %a : f32
// ALL-NEXT:   %r = arith.addf %out, %p : f32
// ALL-NEXT:   "linalg.yield"(%r) : (f32) -> ()
// ALL-NEXT: }) : (memref<2x2xf32>) -> ()
// ALL-NEXT: return
func.func @named(%x: memref<2x2xf32>) {
  "linalg.unheard_of"(%x) ({
  ^bb0(%a: f32, %out: f32):
    %p = arith.mulf %a, %a : f32
    %r = arith.addf %out, %p : f32
    "linalg.yield"(%r) : (f32) -> ()
  }) : (memref<2x2xf32>) -> ()
  return
}
