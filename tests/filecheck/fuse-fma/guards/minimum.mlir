// RUN: fma-opt %s -p fuse-fma | filecheck %s

// CHECK-LABEL: @reduced(
// CHECK-NOT: math.fma
func.func @reduced(%x: vector<4xf32>, %s: vector<4xf32>) -> vector<4xf32> {
  %all = arith.mulf %x, %s : vector<4xf32>
  %least = "vector.reduction"(%all) <{kind = #vector.kind<minimumf>}> : (vector<4xf32>) -> f32
  %wide = vector.broadcast %least : f32 to vector<4xf32>
  %p = arith.mulf %x, %s : vector<4xf32>
  %r = arith.subf %p, %wide : vector<4xf32>
  return %r : vector<4xf32>
}

// CHECK-LABEL: @summed(
// CHECK: math.fma
func.func @summed(%x: vector<4xf32>, %s: vector<4xf32>) -> vector<4xf32> {
  %all = arith.mulf %x, %s : vector<4xf32>
  %sum = "vector.reduction"(%all) <{kind = #vector.kind<add>}> : (vector<4xf32>) -> f32
  %wide = vector.broadcast %sum : f32 to vector<4xf32>
  %p = arith.mulf %x, %s : vector<4xf32>
  %r = arith.subf %p, %wide : vector<4xf32>
  return %r : vector<4xf32>
}
