// RUN: fma-opt %s -p fuse-fma | filecheck %s

// CHECK-LABEL: @broadcast(
// CHECK-NEXT: %neg = arith.negf %a : f32
// CHECK-NEXT: %splat = vector.broadcast %neg : f32 to vector<4xf32>
// CHECK-NEXT: %splat_1 = vector.broadcast %b : f32 to vector<4xf32>
// CHECK-NEXT: %r = math.fma %splat, %splat_1, %c : vector<4xf32>
// CHECK-NEXT: return %r : vector<4xf32>
func.func @broadcast(%a: f32, %b: f32, %c: vector<4xf32>) -> vector<4xf32> {
  %p = arith.mulf %a, %b : f32
  %v = vector.broadcast %p : f32 to vector<4xf32>
  %r = arith.subf %c, %v : vector<4xf32>
  return %r : vector<4xf32>
}

// CHECK-LABEL: @second_source(
// CHECK-NEXT: %swizzle = vector.shuffle %a, %a [1, -1] : vector<2xf32>, vector<2xf32>
// CHECK-NEXT: %r = math.fma %swizzle, %swizzle, %c : vector<2xf32>
// CHECK-NEXT: return %r : vector<2xf32>
func.func @second_source(%a: vector<2xf32>, %c: vector<2xf32>) -> vector<2xf32> {
  %p = arith.mulf %a, %a : vector<2xf32>
  %v = vector.shuffle %c, %p [3, -1] : vector<2xf32>, vector<2xf32>
  %r = arith.addf %v, %c : vector<2xf32>
  return %r : vector<2xf32>
}

// CHECK-LABEL: @moves(
// CHECK-NEXT: %r = math.fma %a, %b, %a : f32
// CHECK-NEXT: return %r : f32
func.func @moves(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %x = arith.bitcast %p : f32 to f32
  %y = builtin.unrealized_conversion_cast %x : f32 to f32
  %r = arith.addf %y, %a : f32
  return %r : f32
}

// CHECK-LABEL: @other_type(
// CHECK-NEXT: %p = arith.mulf %a, %a : f16
// CHECK-NEXT: %x = arith.bitcast %p : f16 to bf16
// CHECK-NEXT: %r = arith.addf %x, %c : bf16
// CHECK-NEXT: return %r : bf16
func.func @other_type(%a: f16, %c: bf16) -> bf16 {
  %p = arith.mulf %a, %a : f16
  %x = arith.bitcast %p : f16 to bf16
  %r = arith.addf %x, %c : bf16
  return %r : bf16
}

// CHECK-LABEL: @extended(
// CHECK-NEXT: %p = arith.mulf %a, %a : f16
// CHECK-NEXT: %x = arith.extf %p : f16 to f32
// CHECK-NEXT: %r = arith.addf %x, %c : f32
// CHECK-NEXT: return %r : f32
func.func @extended(%a: f16, %c: f32) -> f32 {
  %p = arith.mulf %a, %a : f16
  %x = arith.extf %p : f16 to f32
  %r = arith.addf %x, %c : f32
  return %r : f32
}

// CHECK-LABEL: @parenthesised(
// CHECK-NEXT: %p = arith.mulf %a, %a : f32
// CHECK-NEXT: %x = "hlfir.no_reassoc"(%p) : (f32) -> f32
// CHECK-NEXT: %r = arith.addf %x, %c : f32
// CHECK-NEXT: return %r : f32
func.func @parenthesised(%a: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %a : f32
  %x = "hlfir.no_reassoc"(%p) : (f32) -> f32
  %r = arith.addf %x, %c : f32
  return %r : f32
}
