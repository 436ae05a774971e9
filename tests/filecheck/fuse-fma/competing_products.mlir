// RUN: fma-opt %s -p fuse-fma | filecheck %s

// An add absorbs one product. %m feeds both adds, so fusing it keeps two multiplies alive, while
// fusing %l and %r keeps one. In @left_is_shared the left product escapes and the right one fuses.
// In @later_use the product's second user comes after the add.

// CHECK-LABEL: @star(
// CHECK-NEXT: %m = arith.mulf %a, %b : f32
// CHECK-NEXT: %x = math.fma %a, %c, %m : f32
// CHECK-NEXT: %y = math.fma %b, %d, %m : f32
// CHECK-NEXT: return %x, %y : f32, f32
func.func @star(%a: f32, %b: f32, %c: f32, %d: f32) -> (f32, f32) {
  %m = arith.mulf %a, %b : f32
  %l = arith.mulf %a, %c : f32
  %r = arith.mulf %b, %d : f32
  %x = arith.addf %m, %l : f32
  %y = arith.addf %m, %r : f32
  return %x, %y : f32, f32
}

// CHECK-LABEL: @left_is_shared(
// CHECK-NEXT: %p = arith.mulf %a, %b : f32
// CHECK-NEXT: %s = math.fma %c, %d, %p : f32
// CHECK-NEXT: return %s, %p : f32, f32
func.func @left_is_shared(%a: f32, %b: f32, %c: f32, %d: f32) -> (f32, f32) {
  %p = arith.mulf %a, %b : f32
  %q = arith.mulf %c, %d : f32
  %s = arith.addf %p, %q : f32
  return %s, %p : f32, f32
}

// CHECK-LABEL: @later_use(
// CHECK-NEXT: %a = arith.mulf %x, %y : f32
// CHECK-NEXT: %b = arith.addf %a, %z : f32
// CHECK-NEXT: %c = arith.minimumf %a, %t : f32
// CHECK-NEXT: %d = arith.maximumf %b, %c : f32
// CHECK-NEXT: return %d : f32
func.func @later_use(%x: f32, %y: f32, %z: f32, %t: f32) -> f32 {
  %a = arith.mulf %x, %y : f32
  %b = arith.addf %a, %z : f32
  %c = arith.minimumf %a, %t : f32
  %d = arith.maximumf %b, %c : f32
  return %d : f32
}
