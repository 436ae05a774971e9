// RUN: fma-opt %s -p 'fuse-fma{when=faster target=nvptx}' | filecheck %s --check-prefixes=CHECK,GPU
// RUN: fma-opt %s -p 'fuse-fma{when=faster target=generic}' | filecheck %s --check-prefixes=CHECK,CPU
// RUN: fma-opt %s -p 'fuse-fma{when=faster}' --remarks 2>&1 | filecheck %s --check-prefix=WHY

// GPU: %lone = math.fma
// CPU: %lone = arith.addf
// WHY: it is in no inner loop or long chain; when=always allows it [no-gain]
func.func @lone(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %lone = arith.addf %p, %c : f32
  return %lone : f32
}

// CHECK: %next = math.fma
func.func @recurrence(%a: f32, %b: f32, %n: index) -> f32 {
  %r = scf.for %i = %n to %n step %n iter_args(%s = %b) -> (f32) {
    %p = arith.mulf %s, %a : f32
    %next = arith.addf %p, %b : f32
    scf.yield %next : f32
  }
  return %r : f32
}
