// RUN: fma-opt %s -p fuse-fma | filecheck %s

// CHECK-LABEL: @product_left(
// CHECK-NEXT: %r = math.fma %a, %b, %c : f32
// CHECK-NEXT: return %r : f32
func.func @product_left(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %r = arith.addf %p, %c : f32
  return %r : f32
}

// CHECK-LABEL: @product_right(
// CHECK-NEXT: %r = math.fma %a, %b, %c : f64
// CHECK-NEXT: return %r : f64
func.func @product_right(%a: f64, %b: f64, %c: f64) -> f64 {
  %p = arith.mulf %a, %b : f64
  %r = arith.addf %c, %p : f64
  return %r : f64
}

// CHECK-LABEL: @minus_addend(
// CHECK-NEXT: %neg = arith.negf %c : f16
// CHECK-NEXT: %r = math.fma %a, %b, %neg : f16
// CHECK-NEXT: return %r : f16
func.func @minus_addend(%a: f16, %b: f16, %c: f16) -> f16 {
  %p = arith.mulf %a, %b : f16
  %r = arith.subf %p, %c : f16
  return %r : f16
}

// CHECK-LABEL: @minus_product(
// CHECK-NEXT: %neg = arith.negf %a : bf16
// CHECK-NEXT: %r = math.fma %neg, %b, %c : bf16
// CHECK-NEXT: return %r : bf16
func.func @minus_product(%a: bf16, %b: bf16, %c: bf16) -> bf16 {
  %p = arith.mulf %a, %b : bf16
  %r = arith.subf %c, %p : bf16
  return %r : bf16
}

// CHECK-LABEL: @scalable(
// CHECK-NEXT: %r = math.fma %a, %b, %c : vector<[4]xf32>
// CHECK-NEXT: return %r : vector<[4]xf32>
func.func @scalable(%a: vector<[4]xf32>, %b: vector<[4]xf32>, %c: vector<[4]xf32>) -> vector<[4]xf32> {
  %p = arith.mulf %a, %b : vector<[4]xf32>
  %r = arith.addf %p, %c : vector<[4]xf32>
  return %r : vector<[4]xf32>
}

// CHECK-LABEL: @tensor(
// CHECK-NEXT: %r = math.fma %a, %b, %c : tensor<?x8xf32>
// CHECK-NEXT: return %r : tensor<?x8xf32>
func.func @tensor(%a: tensor<?x8xf32>, %b: tensor<?x8xf32>, %c: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %p = arith.mulf %a, %b : tensor<?x8xf32>
  %r = arith.addf %p, %c : tensor<?x8xf32>
  return %r : tensor<?x8xf32>
}

// The clamp stays on the result, and unrelated dead code stays too.
// CHECK-LABEL: @clamped(
// CHECK-NEXT: %dead = arith.negf %c : f32
// CHECK-NEXT: %s = math.fma %a, %b, %c : f32
// CHECK-NEXT: %r = arith.minimumf %s, %a : f32
// CHECK-NEXT: return %r : f32
func.func @clamped(%a: f32, %b: f32, %c: f32) -> f32 {
  %dead = arith.negf %c : f32
  %p = arith.mulf %a, %b : f32
  %s = arith.addf %p, %c : f32
  %r = arith.minimumf %s, %a : f32
  return %r : f32
}

// Flags intersect, and the add's attribute wins.
// CHECK-LABEL: @carried_over(
// CHECK-NEXT: %r = math.fma %a, %b, %c fastmath<nsz,contract> {m, tag = 2 : i32} : f32
// CHECK-NEXT: return %r : f32
func.func @carried_over(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<contract,nnan,nsz> {m, tag = 1 : i32} : f32
  %r = arith.addf %p, %c fastmath<contract,nsz,ninf> {tag = 2 : i32} : f32
  return %r : f32
}

// CHECK-LABEL: @doubled(
// CHECK-NEXT: %p = arith.mulf %a, %b : f32
// CHECK-NEXT: %r = arith.addf %p, %p : f32
// CHECK-NEXT: return %r : f32
func.func @doubled(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %r = arith.addf %p, %p : f32
  return %r : f32
}

// The later operand is fused, which shortens the path, although the other comes first.
// CHECK-LABEL: @shorter_path(
// CHECK-NEXT: %p = arith.mulf %a, %b : f32
// CHECK-NEXT: %x = arith.divf %a, %c : f32
// CHECK-NEXT: %r = math.fma %x, %c, %p : f32
// CHECK-NEXT: return %r : f32
func.func @shorter_path(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %x = arith.divf %a, %c : f32
  %q = arith.mulf %x, %c : f32
  %r = arith.addf %p, %q : f32
  return %r : f32
}
