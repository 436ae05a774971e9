// RUN: fma-opt %s -p fuse-fma | filecheck %s

// By default do not fuse into a loop that the multiply is outside of, even though the multiply
// would die.

// CHECK-LABEL: @invariant(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %p = arith.mulf %a, %b fastmath<contract> : f32
// CHECK-NEXT: %r = scf.for
// CHECK-NEXT:   %next = arith.addf %acc, %p fastmath<contract> : f32
// CHECK-NEXT:   scf.yield %next : f32
// CHECK-NEXT: }
// CHECK-NEXT: return %r : f32
func.func @invariant(%init: f32, %a: f32, %b: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %init) -> (f32) {
    %next = arith.addf %acc, %p fastmath<contract> : f32
    scf.yield %next : f32
  }
  return %r : f32
}
