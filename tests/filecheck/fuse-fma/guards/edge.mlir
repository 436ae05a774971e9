// RUN: fma-opt %s -p fuse-fma --remarks 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY < %t
// RUN: fma-opt %s -p 'fuse-fma{guard=off}' | filecheck %s --check-prefix=OFF

// A pivot of a Cholesky factorisation. The remark names the root and its line.
// WHY: guard edge: {{.*}} because of math.sqrt at 16:
// CHECK-LABEL: @pivot(
// CHECK-NOT: math.fma
// OFF-LABEL: @pivot(
// OFF-COUNT-2: math.fma
func.func @pivot(%diagonal: f64, %u: f64, %v: f64) -> f64 {
  %uu = arith.mulf %u, %u : f64
  %vv = arith.mulf %v, %v : f64
  %first = arith.subf %diagonal, %uu : f64
  %second = arith.subf %first, %vv : f64
  %r = math.sqrt %second : f64
  return %r : f64
}

// The sum that feeds a cancelling sum stays too, although it cannot cancel itself.
// CHECK-LABEL: @feeder(
// CHECK-NOT: math.fma
func.func @feeder(%total: f32, %w: f32, %x: f32, %b: f32) -> f32 {
  %p = arith.mulf %w, %x : f32
  %used = arith.addf %p, %b : f32
  %left = arith.subf %total, %used : f32
  %r = math.log2 %left : f32
  return %r : f32
}

// Two products may have opposite signs, with no minus written.
// CHECK-LABEL: @dot_product(
// CHECK-NOT: math.fma
func.func @dot_product(%x: f32, %y: f32, %u: f32, %v: f32) -> f32 {
  %p = arith.mulf %x, %u : f32
  %q = arith.mulf %y, %v : f32
  %dot = arith.addf %p, %q : f32
  %e = arith.constant 1.5 : f32
  %r = math.powf %dot, %e : f32
  return %r : f32
}

// A negative constant is a minus too.
// CHECK-LABEL: @negative_constant(
// CHECK-NOT: math.fma
func.func @negative_constant(%x: f64, %c: f64) -> f64 {
  %k = arith.constant -3.0 : f64
  %p = arith.mulf %k, %x : f64
  %d = arith.addf %p, %c : f64
  %r = math.rsqrt %d : f64
  return %r : f64
}

// The edge of these functions is at 1, which a sum of positive terms can cross.
// CHECK-LABEL: @edge_at_one(
// CHECK-NOT: math.fma
func.func @edge_at_one(%a: f32, %b: f32, %c: f32) -> (f32, f32, f32) {
  %p = arith.mulf %a, %b : f32
  %s = arith.addf %p, %c : f32
  %0 = math.acos %s : f32
  %q = arith.mulf %a, %a : f32
  %t = arith.addf %q, %b : f32
  %1 = math.atanh %t : f32
  %m = arith.mulf %b, %b : f32
  %u = arith.addf %m, %c : f32
  %2 = math.acosh %u : f32
  return %0, %1, %2 : f32, f32, f32
}

// CHECK-LABEL: @small_residual(
// CHECK-NOT: math.fma
// WHY: guard edge: a sum that can cancel is compared{{.*}} because of arith.cmpf
func.func @small_residual(%a: f64, %x: f64, %b: f64, %tolerance: f64) -> i1 {
  %p = arith.mulf %a, %x : f64
  %residual = arith.subf %p, %b : f64
  %size = math.absf %residual : f64
  %r = arith.cmpf olt, %size, %tolerance : f64
  return %r : i1
}

// A loop that has ended can still make the operand of a root negative.
// CHECK-LABEL: @pivot_in_a_loop(
// CHECK-NOT: math.fma
func.func @pivot_in_a_loop(%row: memref<?xf64>, %n: index, %diagonal: f64) -> f64 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %left = scf.for %k = %zero to %n step %one iter_args(%s = %diagonal) -> (f64) {
    %l = memref.load %row[%k] : memref<?xf64>
    %ll = arith.mulf %l, %l : f64
    %next = arith.subf %s, %ll : f64
    scf.yield %next : f64
  }
  %r = math.sqrt %left : f64
  return %r : f64
}

// The near misses begin here. A sum of squares cannot cancel, even of differences.
// CHECK-LABEL: @distance(
// CHECK: %dx = math.fma
// CHECK: %sum = math.fma
func.func @distance(%t: f32, %v: f32, %x: f32, %dy: f32) -> f32 {
  %p = arith.mulf %t, %v : f32
  %dx = arith.subf %p, %x : f32
  %xx = arith.mulf %dx, %dx : f32
  %yy = arith.mulf %dy, %dy : f32
  %sum = arith.addf %xx, %yy : f32
  %r = math.sqrt %sum : f32
  return %r : f32
}

// This is the rule's one assumption: with no minus in sight, the terms have one sign.
// CHECK-LABEL: @no_minus(
// CHECK: %s = math.fma
func.func @no_minus(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %s = arith.addf %p, %c : f32
  %r = math.rsqrt %s : f32
  return %r : f32
}

// CHECK-LABEL: @clamped(
// CHECK: %d = math.fma
// CHECK: %cosine = math.fma
func.func @clamped(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %minus_one = arith.constant -1.0 : f32
  %p = arith.mulf %a, %b : f32
  %d = arith.subf %p, %c : f32
  %held = arith.maximumf %d, %zero : f32
  %0 = math.sqrt %held : f32
  %q = arith.mulf %a, %c : f32
  %cosine = arith.subf %q, %b : f32
  %below = arith.minimumf %cosine, %one : f32
  %within = arith.maximumf %below, %minus_one : f32
  %1 = math.acos %within : f32
  return %0, %1 : f32, f32
}

// A clamp on one side leaves the other edge open.
// CHECK-LABEL: @half_clamped(
// CHECK-NOT: math.fma
func.func @half_clamped(%a: f32, %b: f32, %c: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %q = arith.mulf %a, %c : f32
  %cosine = arith.subf %q, %b : f32
  %below = arith.minimumf %cosine, %one : f32
  %r = math.acos %below : f32
  return %r : f32
}

// A comparison that only selects one of its operands is a maximum, which does not jump.
// CHECK-LABEL: @maximum_by_select(
// CHECK: %d = math.fma
// CHECK: %e = arith.subf
func.func @maximum_by_select(%w: f32, %x: f32, %b: f32) -> (f32, f32) {
  %zero = arith.constant 0.0 : f32
  %p = arith.mulf %w, %x : f32
  %d = arith.subf %p, %b : f32
  %positive = arith.cmpf ogt, %d, %zero : f32
  %0 = arith.select %positive, %d, %zero : f32
  %q = arith.mulf %w, %b : f32
  %e = arith.subf %q, %x : f32
  %is_on = arith.cmpf ogt, %e, %zero : f32
  %1 = arith.select %is_on, %w, %zero : f32
  return %0, %1 : f32, f32
}

// Halving is exact, so this FMA changes no bit.
// CHECK-LABEL: @exact_product(
// CHECK: %d = math.fma
func.func @exact_product(%a: f32, %c: f32) -> f32 {
  %half = arith.constant 0.5 : f32
  %p = arith.mulf %a, %half : f32
  %d = arith.subf %c, %p : f32
  %r = math.log %d : f32
  return %r : f32
}

// Two minus signs do not make the terms agree, since the inputs may have any sign.
// CHECK-LABEL: @two_minus_signs(
// CHECK-NOT: math.fma
func.func @two_minus_signs(%a: f32, %b: f32, %c: f32) -> f32 {
  %minus_a = arith.negf %a : f32
  %p = arith.mulf %minus_a, %b : f32
  %d = arith.subf %c, %p : f32
  %r = math.sqrt %d : f32
  return %r : f32
}

// A negative base has only whole powers. A base that is never negative has them all.
// CHECK-LABEL: @exponent(
// CHECK: %d = arith.subf
// CHECK: %e = math.fma
func.func @exponent(%a: f32, %b: f32, %c: f32, %base: f32) -> (f32, f32) {
  %p = arith.mulf %a, %b : f32
  %d = arith.subf %p, %c : f32
  %0 = math.powf %base, %d : f32
  %size = math.absf %base : f32
  %q = arith.mulf %a, %c : f32
  %e = arith.subf %q, %b : f32
  %1 = math.powf %size, %e : f32
  return %0, %1 : f32, f32
}

// The outer clamp may give its own limit, whatever the inner one has done.
// CHECK-LABEL: @computed_limit(
// CHECK-NOT: math.fma
func.func @computed_limit(%a: f32, %b: f32, %c: f32, %y: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %minus_one = arith.constant -1.0 : f32
  %p = arith.mulf %a, %b : f32
  %limit = arith.subf %p, %c : f32
  %inner = "math.clampf"(%y, %minus_one, %one) : (f32, f32, f32) -> f32
  %outer = "math.clampf"(%inner, %limit, %a) : (f32, f32, f32) -> f32
  %r = math.acos %outer : f32
  return %r : f32
}

// A whole power has no edge.
// CHECK-LABEL: @cube(
// CHECK: %d = math.fma
func.func @cube(%a: f32, %b: f32, %c: f32) -> f32 {
  %three = arith.constant 3.0 : f32
  %p = arith.mulf %a, %b : f32
  %d = arith.subf %p, %c : f32
  %r = math.powf %d, %three : f32
  return %r : f32
}

// The loop before a test of convergence still fuses.
// CHECK-LABEL: @tested_after_a_loop(
// CHECK: %next = math.fma
func.func @tested_after_a_loop(%row: memref<?xf64>, %n: index, %b: f64, %limit: f64) -> i1 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %left = scf.for %k = %zero to %n step %one iter_args(%s = %b) -> (f64) {
    %l = memref.load %row[%k] : memref<?xf64>
    %p = arith.mulf %l, %b : f64
    %next = arith.subf %s, %p : f64
    scf.yield %next : f64
  }
  %r = arith.cmpf olt, %left, %limit : f64
  return %r : i1
}
