// RUN: fma-opt %s -p fuse-fma | filecheck %s --check-prefixes=CHECK,FUSED
// RUN: fma-opt %s -p 'fuse-fma{target=znver3}' | filecheck %s --check-prefix=TIMED
// RUN: fma-opt %s -p reassociate-fma,fuse-fma | filecheck %s --check-prefixes=CHECK,REGROUPED

// A vectoriser needs the add, and its flags.
// CHECK-LABEL: @dot
// CHECK: %p = arith.mulf %a, %b fastmath<fast>
// CHECK-NEXT: %r = arith.addf %s, %p fastmath<fast>
// TIMED-LABEL: @dot
// TIMED: %p = arith.mulf %a, %b fastmath<fast>
// TIMED-NEXT: %r = arith.addf %s, %p fastmath<fast>
func.func @dot(%a: f64, %b: f64, %c: f64, %n: index) -> f64 {
  %sum = scf.for %i = %n to %n step %n iter_args(%s = %c) -> (f64) {
    %p = arith.mulf %a, %b fastmath<fast> : f64
    %r = arith.addf %s, %p fastmath<fast> : f64
    scf.yield %r : f64
  }
  return %sum : f64
}

// CHECK-LABEL: @without_reassoc
// CHECK: %r = math.fma %a, %b, %s
// TIMED-LABEL: @without_reassoc
func.func @without_reassoc(%a: f64, %b: f64, %c: f64, %n: index) -> f64 {
  %sum = scf.for %i = %n to %n step %n iter_args(%s = %c) -> (f64) {
    %p = arith.mulf %a, %b fastmath<fast> : f64
    %r = arith.addf %s, %p fastmath<contract> : f64
    scf.yield %r : f64
  }
  return %sum : f64
}

// CHECK-LABEL: @already_vectors
// CHECK: %r = math.fma %a, %b, %s
func.func @already_vectors(%a: vector<4xf64>, %b: vector<4xf64>, %c: vector<4xf64>, %n: index) -> vector<4xf64> {
  %sum = scf.for %i = %n to %n step %n iter_args(%s = %c) -> (vector<4xf64>) {
    %p = arith.mulf %a, %b fastmath<fast> : vector<4xf64>
    %r = arith.addf %s, %p fastmath<fast> : vector<4xf64>
    scf.yield %r : vector<4xf64>
  }
  return %sum : vector<4xf64>
}

// A sum that is scaled, or subtracted, is no reduction.
// CHECK-LABEL: @horner
// CHECK: %r = math.fma %s, %a, %b
func.func @horner(%a: f64, %b: f64, %c: f64, %n: index) -> f64 {
  %sum = scf.for %i = %n to %n step %n iter_args(%s = %c) -> (f64) {
    %p = arith.mulf %s, %a fastmath<fast> : f64
    %r = arith.addf %p, %b fastmath<fast> : f64
    scf.yield %r : f64
  }
  return %sum : f64
}

// CHECK-LABEL: @alternating
// CHECK: %r = math.fma %a, %b,
func.func @alternating(%a: f64, %b: f64, %c: f64, %n: index) -> f64 {
  %sum = scf.for %i = %n to %n step %n iter_args(%s = %c) -> (f64) {
    %p = arith.mulf %a, %b fastmath<fast> : f64
    %r = arith.subf %p, %s fastmath<fast> : f64
    scf.yield %r : f64
  }
  return %sum : f64
}

// Regrouped, the running sum still joins last, by a plain add.
// CHECK-LABEL: @two_products
// FUSED: %t = arith.addf %s, %p fastmath<fast>
// FUSED-NEXT: %r = arith.addf %t, %q fastmath<fast>
// REGROUPED: %[[P:.*]] = arith.mulf %a, %b
// REGROUPED-NEXT: %[[T:.*]] = math.fma %b, %c, %[[P]]
// REGROUPED-NEXT: %r = arith.addf %[[T]], %s fastmath<fast>
func.func @two_products(%a: f64, %b: f64, %c: f64, %n: index) -> f64 {
  %sum = scf.for %i = %n to %n step %n iter_args(%s = %c) -> (f64) {
    %p = arith.mulf %a, %b fastmath<fast> : f64
    %q = arith.mulf %b, %c fastmath<fast> : f64
    %t = arith.addf %s, %p fastmath<fast> : f64
    %r = arith.addf %t, %q fastmath<fast> : f64
    scf.yield %r : f64
  }
  return %sum : f64
}

// CHECK-LABEL: @beside_the_reduction
// CHECK: math.fma %a, %b, %c
// CHECK-NEXT: %r = arith.addf {{%s, .*|.*, %s}} fastmath<fast>
func.func @beside_the_reduction(%a: f64, %b: f64, %c: f64, %n: index) -> f64 {
  %sum = scf.for %i = %n to %n step %n iter_args(%s = %c) -> (f64) {
    %p = arith.mulf %a, %b fastmath<fast> : f64
    %t = arith.addf %p, %c fastmath<fast> : f64
    %r = arith.addf %s, %t fastmath<fast> : f64
    scf.yield %r : f64
  }
  return %sum : f64
}

// CHECK-LABEL: @in_memory
// CHECK: %r = arith.addf %s, %p fastmath<fast>
func.func @in_memory(%a: f64, %b: f64, %m: memref<f64>, %n: index) {
  scf.for %i = %n to %n step %n {
    %s = memref.load %m[] : memref<f64>
    %p = arith.mulf %a, %b fastmath<fast> : f64
    %r = arith.addf %s, %p fastmath<fast> : f64
    memref.store %r, %m[] : memref<f64>
  }
  return
}

// Each partial sum is kept, so the order is fixed.
// CHECK-LABEL: @prefix_sums
// CHECK: %r = math.fma %a, %b, %s
func.func @prefix_sums(%a: f64, %b: f64, %m: memref<?xf64>, %n: index) -> f64 {
  %sum = scf.for %i = %n to %n step %n iter_args(%s = %a) -> (f64) {
    %p = arith.mulf %a, %b fastmath<fast> : f64
    %r = arith.addf %s, %p fastmath<fast> : f64
    memref.store %r, %m[%i] : memref<?xf64>
    scf.yield %r : f64
  }
  return %sum : f64
}
