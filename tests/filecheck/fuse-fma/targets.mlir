// RUN: fma-opt %s -p 'fuse-fma{target=znver3}' | filecheck %s --check-prefix=ZEN
// RUN: fma-opt %s -p 'fuse-fma{target=neoverse-v2}' | filecheck %s --check-prefix=ARM

// The add waits for itself. An FMA is slower than an add on Zen 3, but not on Neoverse V2.
// ZEN-LABEL: @affine_sum(
// ZEN-NEXT: %r = affine.for
// ZEN-NEXT:   %p = arith.mulf %x, %y fastmath<contract> : f32
// ZEN-NEXT:   %t = arith.addf %s, %p : f32
// ZEN-NEXT:   affine.yield %t : f32
// ZEN-NEXT: }
// ZEN-NEXT: return %r : f32
// ARM-LABEL: @affine_sum(
// ARM-NEXT: %r = affine.for
// ARM-NEXT:   %t = math.fma %x, %y, %s fastmath<contract> : f32
// ARM-NEXT:   affine.yield %t : f32
// ARM-NEXT: }
// ARM-NEXT: return %r : f32
func.func @affine_sum(%x: f32, %y: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%s = %x) -> (f32) {
    %p = arith.mulf %x, %y fastmath<contract> : f32
    %t = arith.addf %s, %p fastmath<contract> : f32
    affine.yield %t : f32
  }
  return %r : f32
}

// ZEN-LABEL: @while_sum(
// ZEN-NEXT: %r = scf.while
// ZEN-NEXT:   scf.condition(%go) %s : f32
// ZEN-NEXT: } do {
// ZEN-NEXT: ^bb0(%u: f32):
// ZEN-NEXT:   %p = arith.mulf %x, %x : f32
// ZEN-NEXT:   %t = arith.addf %u, %p : f32
// ZEN-NEXT:   scf.yield %t : f32
// ZEN-NEXT: }
// ZEN-NEXT: return %r : f32
// ARM-LABEL: @while_sum(
// ARM-NEXT: %r = scf.while
// ARM-NEXT:   scf.condition(%go) %s : f32
// ARM-NEXT: } do {
// ARM-NEXT: ^bb0(%u: f32):
// ARM-NEXT:   %t = math.fma %x, %x, %u : f32
// ARM-NEXT:   scf.yield %t : f32
// ARM-NEXT: }
// ARM-NEXT: return %r : f32
func.func @while_sum(%x: f32, %go: i1) -> f32 {
  %r = scf.while (%s = %x) : (f32) -> f32 {
    scf.condition(%go) %s : f32
  } do {
  ^bb0(%u: f32):
    %p = arith.mulf %x, %x : f32
    %t = arith.addf %u, %p : f32
    scf.yield %t : f32
  }
  return %r : f32
}

// The sum at %j waits for itself. The one at %i is another number each time.
// ZEN-LABEL: @in_memory(
// ZEN-NEXT: affine.for
// ZEN-NEXT:   %s = memref.load %m[%j] : memref<8xf32>
// ZEN-NEXT:   %p = arith.mulf %x, %x : f32
// ZEN-NEXT:   %t = arith.addf %s, %p : f32
// ZEN-NEXT:   memref.store %t, %m[%j] : memref<8xf32>
// ZEN-NEXT:   %u = memref.load %n[%i] : memref<8xf32>
// ZEN-NEXT:   %v = math.fma %x, %u, %u : f32
// ZEN-NEXT:   memref.store %v, %n[%i] : memref<8xf32>
// ZEN-NEXT: }
// ZEN-NEXT: return
// ARM-LABEL: @in_memory(
// ARM-NEXT: affine.for
// ARM-NEXT:   %s = memref.load %m[%j] : memref<8xf32>
// ARM-NEXT:   %t = math.fma %x, %x, %s : f32
// ARM-NEXT:   memref.store %t, %m[%j] : memref<8xf32>
// ARM-NEXT:   %u = memref.load %n[%i] : memref<8xf32>
// ARM-NEXT:   %v = math.fma %x, %u, %u : f32
// ARM-NEXT:   memref.store %v, %n[%i] : memref<8xf32>
// ARM-NEXT: }
// ARM-NEXT: return
func.func @in_memory(%x: f32, %m: memref<8xf32>, %n: memref<8xf32>, %j: index) {
  affine.for %i = 0 to 8 {
    %s = memref.load %m[%j] : memref<8xf32>
    %p = arith.mulf %x, %x : f32
    %t = arith.addf %s, %p : f32
    memref.store %t, %m[%j] : memref<8xf32>
    %u = memref.load %n[%i] : memref<8xf32>
    %q = arith.mulf %x, %u : f32
    %v = arith.addf %u, %q : f32
    memref.store %v, %n[%i] : memref<8xf32>
  }
  return
}

// ZEN-LABEL: @reduction(
// ZEN-NEXT: linalg.generic
// ZEN-NEXT: ^bb0(%a: f32, %out: f32):
// ZEN-NEXT:   %p = arith.mulf %a, %a : f32
// ZEN-NEXT:   %r = arith.addf %out, %p : f32
// ZEN-NEXT:   linalg.yield
// ZEN-NEXT: }
// ZEN-NEXT: return
// ARM-LABEL: @reduction(
// ARM-NEXT: linalg.generic
// ARM-NEXT: ^bb0(%a: f32, %out: f32):
// ARM-NEXT:   %r = math.fma %a, %a, %out : f32
// ARM-NEXT:   linalg.yield
// ARM-NEXT: }
// ARM-NEXT: return
func.func @reduction(%x: memref<8xf32>, %z: memref<f32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]} ins(%x : memref<8xf32>) outs(%z : memref<f32>) {
  ^bb0(%a: f32, %out: f32):
    %p = arith.mulf %a, %a : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  }
  return
}

// ZEN-LABEL: @half(
// ZEN-NEXT: %p = arith.mulf %a, %b : f16
// ZEN-NEXT: %r = arith.addf %p, %c : f16
// ZEN-NEXT: return %r : f16
// ARM-LABEL: @half(
// ARM-NEXT: %r = math.fma %a, %b, %c : f16
// ARM-NEXT: return %r : f16
func.func @half(%a: f16, %b: f16, %c: f16) -> f16 {
  %p = arith.mulf %a, %b : f16
  %r = arith.addf %p, %c : f16
  return %r : f16
}

// ZEN-LABEL: @absolute(
// ZEN-NEXT: %p = arith.mulf %a, %b : f32
// ZEN-NEXT: %m = math.absf %p : f32
// ZEN-NEXT: %r = arith.addf %m, %c : f32
// ZEN-NEXT: return %r : f32
// ARM-LABEL: @absolute(
// ARM-NEXT: %p = arith.mulf %a, %b : f32
// ARM-NEXT: %m = math.absf %p : f32
// ARM-NEXT: %r = arith.addf %m, %c : f32
// ARM-NEXT: return %r : f32
func.func @absolute(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %m = math.absf %p : f32
  %r = arith.addf %m, %c : f32
  return %r : f32
}
