// RUN: fma-opt %s -p fuse-fma | filecheck %s

// Each pair of functions differs in one detail, which decides whether a guard objects.

// A negated sum of squares cannot cancel, but it can fall below -1, where log1p is NaN.
// CHECK-LABEL: @log1p_of_a_negated_sum(
// CHECK: %sum = arith.addf
func.func @log1p_of_a_negated_sum(%x: f64, %y: f64) -> f64 {
  %p = arith.mulf %x, %x : f64
  %q = arith.mulf %y, %y : f64
  %sum = arith.addf %p, %q : f64
  %minus = arith.negf %sum : f64
  %r = math.log1p %minus : f64
  return %r : f64
}

// A sum that shows no minus is taken to stay clear of -1.
// CHECK-LABEL: @log1p_of_a_sum(
// CHECK: %sum = math.fma
func.func @log1p_of_a_sum(%x: f64, %y: f64, %z: f64) -> f64 {
  %p = arith.mulf %x, %y : f64
  %sum = arith.addf %z, %p : f64
  %r = math.log1p %sum : f64
  return %r : f64
}

// A comparison jumps where the difference changes its sign.
// CHECK-LABEL: @compared(
// CHECK: %sum = arith.{{addf|subf}}
func.func @compared(%x: f64, %y: f64, %z: f64) -> i1 {
  %zero = arith.constant 0.0 : f64
  %p = arith.mulf %x, %y : f64
  %sum = arith.subf %z, %p : f64
  %r = arith.cmpf olt, %sum, %zero : f64
  return %r : i1
}

// A test for NaN does not depend on the last bit.
// CHECK-LABEL: @tested_for_nan(
// CHECK: %sum = math.fma
func.func @tested_for_nan(%x: f64, %y: f64, %z: f64) -> i1 {
  %zero = arith.constant 0.0 : f64
  %p = arith.mulf %x, %y : f64
  %sum = arith.subf %z, %p : f64
  %r = arith.cmpf uno, %sum, %zero : f64
  return %r : i1
}

// An odd power may be negative, so the sum under the root can cancel.
// CHECK-LABEL: @odd_power(
// CHECK: %sum = arith.{{addf|subf}}
func.func @odd_power(%x: f64, %y: f64, %z: f64) -> f64 {
  %e = arith.constant 3.0 : f64
  %w = math.powf %x, %e : f64
  %size = math.absf %y : f64
  %p = arith.mulf %w, %size : f64
  %q = arith.mulf %z, %z : f64
  %sum = arith.addf %p, %q : f64
  %r = math.sqrt %sum : f64
  return %r : f64
}

// An even power is never negative.
// CHECK-LABEL: @even_power(
// CHECK: %sum = math.fma
func.func @even_power(%x: f64, %y: f64, %z: f64) -> f64 {
  %e = arith.constant 4.0 : f64
  %w = math.powf %x, %e : f64
  %size = math.absf %y : f64
  %p = arith.mulf %w, %size : f64
  %q = arith.mulf %z, %z : f64
  %sum = arith.addf %p, %q : f64
  %r = math.sqrt %sum : f64
  return %r : f64
}

// A minimum with 0 may be negative.
// CHECK-LABEL: @minimum(
// CHECK: %sum = arith.{{addf|subf}}
func.func @minimum(%x: f64, %y: f64, %z: f64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %w = arith.minimumf %x, %zero : f64
  %size = math.absf %y : f64
  %p = arith.mulf %w, %size : f64
  %q = arith.mulf %z, %z : f64
  %sum = arith.addf %p, %q : f64
  %r = math.sqrt %sum : f64
  return %r : f64
}

// A maximum with 0 is never negative, whatever its other operand is.
// CHECK-LABEL: @maximum(
// CHECK: %sum = math.fma
func.func @maximum(%x: f64, %y: f64, %z: f64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %w = arith.maximumf %x, %zero : f64
  %size = math.absf %y : f64
  %p = arith.mulf %w, %size : f64
  %q = arith.mulf %z, %z : f64
  %sum = arith.addf %p, %q : f64
  %r = math.sqrt %sum : f64
  return %r : f64
}

// `x > 0 ? 0 : x` is a minimum.
// CHECK-LABEL: @selected_minimum(
// CHECK: %sum = arith.{{addf|subf}}
func.func @selected_minimum(%x: f64, %y: f64, %z: f64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %test = arith.cmpf ogt, %x, %zero : f64
  %w = arith.select %test, %zero, %x : f64
  %size = math.absf %y : f64
  %p = arith.mulf %w, %size : f64
  %q = arith.mulf %z, %z : f64
  %sum = arith.addf %p, %q : f64
  %r = math.sqrt %sum : f64
  return %r : f64
}

// `x < 0 ? 0 : x` is a maximum.
// CHECK-LABEL: @selected_maximum(
// CHECK: %sum = math.fma
func.func @selected_maximum(%x: f64, %y: f64, %z: f64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %test = arith.cmpf olt, %x, %zero : f64
  %w = arith.select %test, %zero, %x : f64
  %size = math.absf %y : f64
  %p = arith.mulf %w, %size : f64
  %q = arith.mulf %z, %z : f64
  %sum = arith.addf %p, %q : f64
  %r = math.sqrt %sum : f64
  return %r : f64
}

// A divide by a constant only scales the sum that is cut to an integer.
// CHECK-LABEL: @cut_after_a_scale(
// CHECK: %sum = arith.{{addf|subf}}
func.func @cut_after_a_scale(%x: f64, %y: f64, %z: f64) -> i32 {
  %ten = arith.constant 10.0 : f64
  %p = arith.mulf %x, %y : f64
  %sum = arith.addf %p, %z : f64
  %d = arith.divf %sum, %ten : f64
  %r = arith.fptosi %d : f64 to i32
  return %r : i32
}

// The integer guard does not follow a divide by a variable.
// CHECK-LABEL: @cut_after_a_divide(
// CHECK: %sum = math.fma
func.func @cut_after_a_divide(%x: f64, %y: f64, %z: f64) -> i32 {
  %p = arith.mulf %x, %y : f64
  %sum = arith.addf %p, %z : f64
  %d = arith.divf %sum, %y : f64
  %r = arith.fptosi %d : f64 to i32
  return %r : i32
}

// A difference of two products is guarded even if its sign is tested only after the loop.
// CHECK-LABEL: @tested_after_a_loop(
// CHECK: %sum = arith.subf
func.func @tested_after_a_loop(%x: f64, %y: f64, %z: f64, %n: index) -> i1 {
  %zero = arith.constant 0.0 : f64
  %end = scf.for %i = %n to %n step %n iter_args(%last = %z) -> (f64) {
    %p = arith.mulf %x, %z : f64
    %q = arith.mulf %y, %y : f64
    %sum = arith.subf %p, %q : f64
    scf.yield %sum : f64
  }
  %r = arith.cmpf olt, %end, %zero : f64
  return %r : i1
}

// The last step of a recurrence is rounded as often as a long sum is, so it fuses.
// CHECK-LABEL: @tested_after_a_recurrence(
// CHECK: %sum = math.fma
func.func @tested_after_a_recurrence(%x: f64, %y: f64, %z: f64, %n: index) -> i1 {
  %zero = arith.constant 0.0 : f64
  %end = scf.for %i = %n to %n step %n iter_args(%last = %z) -> (f64) {
    %p = arith.mulf %x, %last : f64
    %q = arith.mulf %y, %y : f64
    %sum = arith.subf %p, %q : f64
    scf.yield %sum : f64
  }
  %r = arith.cmpf olt, %end, %zero : f64
  return %r : i1
}
