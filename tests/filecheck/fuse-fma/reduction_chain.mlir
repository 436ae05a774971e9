// RUN: fma-opt %s -p 'fuse-fma{target=znver3}' | filecheck %s

// Where fma has longer latency than add, leave @sum alone (the carried value is the addend) but
// fuse @horner (it is a factor).

// CHECK-LABEL: @sum(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %r = scf.for
// CHECK-NEXT:   %k = arith.index_cast %i : index to i32
// CHECK-NEXT:   %v = arith.sitofp %k : i32 to f32
// CHECK-NEXT:   %p = arith.mulf %v, %x fastmath<contract> : f32
// CHECK-NEXT:   %next = arith.addf %acc, %p : f32
// CHECK-NEXT:   scf.yield %next : f32
// CHECK-NEXT: }
// CHECK-NEXT: return %r : f32
func.func @sum(%init: f32, %x: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %init) -> (f32) {
    %k = arith.index_cast %i : index to i32
    %v = arith.sitofp %k : i32 to f32
    %p = arith.mulf %v, %x fastmath<contract> : f32
    %next = arith.addf %acc, %p fastmath<contract> : f32
    scf.yield %next : f32
  }
  return %r : f32
}

// CHECK-LABEL: @horner(
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %r = scf.for
// CHECK-NEXT:   %next = math.fma %acc, %x, %c fastmath<contract> : f32
// CHECK-NEXT:   scf.yield %next : f32
// CHECK-NEXT: }
// CHECK-NEXT: return %r : f32
func.func @horner(%init: f32, %x: f32, %c: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %init) -> (f32) {
    %p = arith.mulf %acc, %x fastmath<contract> : f32
    %next = arith.addf %p, %c fastmath<contract> : f32
    scf.yield %next : f32
  }
  return %r : f32
}
