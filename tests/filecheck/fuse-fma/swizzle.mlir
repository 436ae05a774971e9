// RUN: fma-opt %s -p fuse-fma | filecheck %s

// A product read through a one-source shuffle: the shuffle moves to the factors. Two shuffles
// compose, and the result may have fewer lanes. A shuffle that mixes in another vector blocks fusion.

// CHECK-LABEL: @wzyx(
// CHECK-NEXT: %swizzle = vector.shuffle %a, %a [3, 2, 1, 0] : vector<4xf32>, vector<4xf32>
// CHECK-NEXT: %swizzle_1 = vector.shuffle %b, %b [3, 2, 1, 0] : vector<4xf32>, vector<4xf32>
// CHECK-NEXT: %r = math.fma %swizzle, %swizzle_1, %c : vector<4xf32>
// CHECK-NEXT: return %r : vector<4xf32>
func.func @wzyx(%a: vector<4xf32>, %b: vector<4xf32>, %c: vector<4xf32>) -> vector<4xf32> {
  %p = arith.mulf %a, %b : vector<4xf32>
  %s = vector.shuffle %p, %p [3, 2, 1, 0] : vector<4xf32>, vector<4xf32>
  %r = arith.addf %s, %c : vector<4xf32>
  return %r : vector<4xf32>
}

// CHECK-LABEL: @composed(
// CHECK-NEXT: %neg = arith.negf %a : vector<4xf32>
// CHECK-NEXT: %swizzle = vector.shuffle %neg, %neg [0, 2] : vector<4xf32>, vector<4xf32>
// CHECK-NEXT: %swizzle_1 = vector.shuffle %b, %b [0, 2] : vector<4xf32>, vector<4xf32>
// CHECK-NEXT: %r = math.fma %swizzle, %swizzle_1, %c : vector<2xf32>
// CHECK-NEXT: return %r : vector<2xf32>
func.func @composed(%a: vector<4xf32>, %b: vector<4xf32>, %c: vector<2xf32>) -> vector<2xf32> {
  %p = arith.mulf %a, %b : vector<4xf32>
  %s = vector.shuffle %p, %p [1, 2, 3, 4] : vector<4xf32>, vector<4xf32>
  %n = arith.negf %s : vector<4xf32>
  %t = vector.shuffle %n, %n [3, 1] : vector<4xf32>, vector<4xf32>
  %r = arith.addf %c, %t : vector<2xf32>
  return %r : vector<2xf32>
}

// CHECK-LABEL: @two_sources(
// CHECK-NEXT: %p = arith.mulf %a, %b : vector<4xf32>
// CHECK-NEXT: %s = vector.shuffle %p, %c [0, 4, 1, 5] : vector<4xf32>, vector<4xf32>
// CHECK-NEXT: %r = arith.addf %s, %c : vector<4xf32>
// CHECK-NEXT: return %r : vector<4xf32>
func.func @two_sources(%a: vector<4xf32>, %b: vector<4xf32>, %c: vector<4xf32>) -> vector<4xf32> {
  %p = arith.mulf %a, %b : vector<4xf32>
  %s = vector.shuffle %p, %c [0, 4, 1, 5] : vector<4xf32>, vector<4xf32>
  %r = arith.addf %s, %c : vector<4xf32>
  return %r : vector<4xf32>
}
