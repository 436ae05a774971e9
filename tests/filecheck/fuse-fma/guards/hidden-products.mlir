// RUN: fma-opt %s -p fuse-fma | filecheck %s

// LLVM would inline this, and fuse.
// CHECK-LABEL: @leg(
// CHECK-NEXT: arith.subf %p, %q : f32
func.func private @leg(%p: f32, %q: f32) -> f32 {
  %d = arith.subf %p, %q fastmath<contract> : f32
  %r = math.sqrt %d : f32
  return %r : f32
}

// No guard is about a sum.
// CHECK-LABEL: @hypotenuse(
// CHECK-NEXT: arith.addf %p, %q fastmath<contract>
func.func private @hypotenuse(%p: f32, %q: f32) -> f32 {
  %d = arith.addf %p, %q fastmath<contract> : f32
  %r = math.sqrt %d : f32
  return %r : f32
}

func.func @caller(%x: f32, %y: f32) {
  %p = arith.mulf %x, %x fastmath<contract> : f32
  %q = arith.mulf %y, %y fastmath<contract> : f32
  %a = func.call @leg(%p, %q) : (f32, f32) -> f32
  %b = func.call @leg(%q, %p) : (f32, f32) -> f32
  %c = func.call @hypotenuse(%p, %q) : (f32, f32) -> f32
  return
}

// CHECK-LABEL: @through_a_temporary(
// CHECK: arith.subf %t, %c : f32
// CHECK: arith.subf %y, %c fastmath<contract>
func.func @through_a_temporary(%x: f32, %y: f32, %c: f32) -> (i32, i32) {
  %cell = memref.alloca() : memref<f32>
  %p = arith.mulf %x, %y fastmath<contract> : f32
  memref.store %p, %cell[] : memref<f32>
  %t = memref.load %cell[] : memref<f32>
  %d = arith.subf %t, %c fastmath<contract> : f32
  %i = arith.fptosi %d : f32 to i32
  %no_product = arith.subf %y, %c fastmath<contract> : f32
  %j = arith.fptosi %no_product : f32 to i32
  return %i, %j : i32, i32
}

// AArch64's back end would fuse on the add's flag alone.
// CHECK-LABEL: @only_the_add_may(
// CHECK: arith.subf %p, %c : f32
func.func @only_the_add_may(%x: f32, %y: f32, %c: f32) -> i32 {
  %p = arith.mulf %x, %y fastmath<nnan> : f32
  %d = arith.subf %p, %c fastmath<contract> : f32
  %i = arith.fptosi %d : f32 to i32
  return %i : i32
}

// x86's back end would make an FMA of (x + 1) * y.
// CHECK-LABEL: @product_of_a_sum(
// CHECK: arith.mulf %s, %y fastmath<ninf>
func.func @product_of_a_sum(%x: f32, %y: f32) -> i32 {
  %one = arith.constant 1.0 : f32
  %s = arith.addf %x, %one fastmath<ninf,contract> : f32
  %p = arith.mulf %s, %y fastmath<ninf,contract> : f32
  %i = arith.fptosi %p : f32 to i32
  return %i : i32
}

// Fortran's parentheses are a fence.
// CHECK-LABEL: @parentheses(
// CHECK: arith.addf %rounded, %c : f32
func.func @parentheses(%x: f32, %y: f32, %c: f32) -> f32 {
  %p = arith.mulf %x, %y fastmath<contract> : f32
  %rounded = "hlfir.no_reassoc"(%p) : (f32) -> f32
  %r = arith.addf %rounded, %c fastmath<contract> : f32
  return %r : f32
}
