// RUN: fma-opt %s -p fuse-fma | filecheck %s

// Do not fuse an op that carries a rounding mode. MLIR 22 has no syntax for one on these ops
// (later versions do), so an attribute stands in for the property.

// CHECK-LABEL: @directed(
// CHECK-NEXT: %p = arith.mulf %a, %b fastmath<contract> {roundingmode = 1 : i32} : f32
// CHECK-NEXT: %r = arith.addf %p, %c {roundingmode = 2 : i32} : f32
// CHECK-NEXT: return %r : f32
func.func @directed(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<contract> {roundingmode = 1 : i32} : f32
  %r = arith.addf %p, %c fastmath<contract> {roundingmode = 2 : i32} : f32
  return %r : f32
}
