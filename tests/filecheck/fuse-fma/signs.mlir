// RUN: fma-opt %s -p fuse-fma | filecheck %s

// CHECK-LABEL: @double_negation(
// CHECK-NEXT: %r = math.fma %a, %b, %c : f32
// CHECK-NEXT: return %r : f32
func.func @double_negation(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %n = arith.negf %p : f32
  %r = arith.subf %c, %n : f32
  return %r : f32
}

// CHECK-LABEL: @both_factors_negated(
// CHECK-NEXT: %r = math.fma %a, %b, %c : f32
// CHECK-NEXT: return %r : f32
func.func @both_factors_negated(%a: f32, %b: f32, %c: f32) -> f32 {
  %x = arith.negf %a : f32
  %y = arith.negf %b : f32
  %p = arith.mulf %x, %y : f32
  %r = arith.addf %p, %c : f32
  return %r : f32
}

// CHECK-LABEL: @negated_factor_cancels(
// CHECK-NEXT: %r = math.fma %a, %b, %c : f32
// CHECK-NEXT: return %r : f32
func.func @negated_factor_cancels(%a: f32, %b: f32, %c: f32) -> f32 {
  %y = arith.negf %b : f32
  %p = arith.mulf %a, %y : f32
  %r = arith.subf %c, %p : f32
  return %r : f32
}

// CHECK-LABEL: @negated_addend_cancels(
// CHECK-NEXT: %r = math.fma %a, %b, %c : f32
// CHECK-NEXT: return %r : f32
func.func @negated_addend_cancels(%a: f32, %b: f32, %c: f32) -> f32 {
  %n = arith.negf %c : f32
  %p = arith.mulf %a, %b : f32
  %r = arith.subf %p, %n : f32
  return %r : f32
}

// CHECK-LABEL: @constant_factor(
// CHECK-NEXT: %neg = arith.constant -3.000000e+00 : f32
// CHECK-NEXT: %r = math.fma %a, %neg, %c : f32
// CHECK-NEXT: return %r : f32
func.func @constant_factor(%a: f32, %c: f32) -> f32 {
  %k = arith.constant 3.0 : f32
  %p = arith.mulf %a, %k : f32
  %r = arith.subf %c, %p : f32
  return %r : f32
}

// CHECK-LABEL: @constant_addend(
// CHECK-NEXT: %neg = arith.constant -0.000000e+00 : f32
// CHECK-NEXT: %r = math.fma %a, %b, %neg : f32
// CHECK-NEXT: return %r : f32
func.func @constant_addend(%a: f32, %b: f32) -> f32 {
  %k = arith.constant 0.0 : f32
  %p = arith.mulf %a, %b : f32
  %r = arith.subf %p, %k : f32
  return %r : f32
}

// CHECK-LABEL: @dense_constant(
// CHECK-NEXT: %neg = arith.constant dense<"0x0000008000000000"> : vector<2xf32>
// CHECK-NEXT: %r = math.fma %neg, %a, %c : vector<2xf32>
// CHECK-NEXT: return %r : vector<2xf32>
func.func @dense_constant(%a: vector<2xf32>, %c: vector<2xf32>) -> vector<2xf32> {
  %k = arith.constant dense<[0.0, -0.0]> : vector<2xf32>
  %p = arith.mulf %k, %a : vector<2xf32>
  %r = arith.subf %c, %p : vector<2xf32>
  return %r : vector<2xf32>
}

// A NaN's payload might not survive folding.
// CHECK-LABEL: @nan_constant(
// CHECK-NEXT: %k = arith.constant 0x7FC00001 : f32
// CHECK-NEXT: %neg = arith.negf %k : f32
// CHECK-NEXT: %r = math.fma %a, %b, %neg : f32
// CHECK-NEXT: return %r : f32
func.func @nan_constant(%a: f32, %b: f32) -> f32 {
  %k = arith.constant 0x7FC00001 : f32
  %p = arith.mulf %a, %b : f32
  %r = arith.subf %p, %k : f32
  return %r : f32
}

// CHECK-LABEL: @rival_absorbs(
// CHECK-NEXT: %neg = arith.constant -3.000000e+00 : f32
// CHECK-NEXT: %q = arith.mulf %neg, %c : f32
// CHECK-NEXT: %r = math.fma %a, %b, %q : f32
// CHECK-NEXT: return %r : f32
func.func @rival_absorbs(%a: f32, %b: f32, %c: f32) -> f32 {
  %k = arith.constant 3.0 : f32
  %p = arith.mulf %a, %b : f32
  %q = arith.mulf %k, %c : f32
  %r = arith.subf %p, %q : f32
  return %r : f32
}

// CHECK-LABEL: @shared_factor(
// CHECK-NEXT: %neg = arith.negf %x : f32
// CHECK-NEXT: %s = math.fma %a, %neg, %c : f32
// CHECK-NEXT: %r = math.fma %s, %neg, %b : f32
// CHECK-NEXT: return %r : f32
func.func @shared_factor(%x: f32, %a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %x : f32
  %s = arith.subf %c, %p : f32
  %q = arith.mulf %s, %x : f32
  %r = arith.subf %b, %q : f32
  return %r : f32
}

// CHECK-LABEL: @existing_negation(
// CHECK-NEXT: %n = arith.negf %b : f32
// CHECK-NEXT: %r = math.fma %a, %n, %c : f32
// CHECK-NEXT: return %r, %n : f32, f32
func.func @existing_negation(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %p = arith.mulf %a, %b : f32
  %r = arith.subf %c, %p : f32
  %n = arith.negf %b : f32
  return %r, %n : f32, f32
}

// This negation is poison for a NaN, so it cannot stand in.
// CHECK-LABEL: @stronger_negation(
// CHECK-NEXT: %n = arith.negf %c fastmath<nnan> : f32
// CHECK-NEXT: %neg = arith.negf %c : f32
// CHECK-NEXT: %r = math.fma %a, %b, %neg : f32
// CHECK-NEXT: return %r, %n : f32, f32
func.func @stronger_negation(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %n = arith.negf %c fastmath<nnan> : f32
  %p = arith.mulf %a, %b : f32
  %r = arith.subf %p, %c : f32
  return %r, %n : f32, f32
}

// CHECK-LABEL: @absolute(
// CHECK-NEXT: %abs = math.absf %a : f32
// CHECK-NEXT: %abs_1 = math.absf %b : f32
// CHECK-NEXT: %neg = arith.negf %abs : f32
// CHECK-NEXT: %r = math.fma %neg, %abs_1, %c : f32
// CHECK-NEXT: return %r : f32
func.func @absolute(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %n = arith.negf %p : f32
  %m = math.absf %n : f32
  %r = arith.subf %c, %m : f32
  return %r : f32
}

// CHECK-LABEL: @absolute_square(
// CHECK-NEXT: %r = math.fma %a, %a, %c : f32
// CHECK-NEXT: return %r : f32
func.func @absolute_square(%a: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %a : f32
  %m = math.absf %p : f32
  %r = arith.addf %m, %c : f32
  return %r : f32
}

// CHECK-LABEL: @absolute_constant(
// CHECK-NEXT: %abs = arith.constant 2.000000e+00 : f32
// CHECK-NEXT: %abs_1 = math.absf %a : f32
// CHECK-NEXT: %r = math.fma %abs_1, %abs, %c : f32
// CHECK-NEXT: return %r : f32
func.func @absolute_constant(%a: f32, %c: f32) -> f32 {
  %k = arith.constant -2.0 : f32
  %p = arith.mulf %a, %k : f32
  %m = math.absf %p : f32
  %r = arith.addf %m, %c : f32
  return %r : f32
}

// CHECK-LABEL: @negative_absolute_constant(
// CHECK-NEXT: %neg = arith.constant -2.000000e+00 : f32
// CHECK-NEXT: %abs = math.absf %a : f32
// CHECK-NEXT: %r = math.fma %neg, %abs, %c : f32
// CHECK-NEXT: return %r : f32
func.func @negative_absolute_constant(%a: f32, %c: f32) -> f32 {
  %k = arith.constant -2.0 : f32
  %p = arith.mulf %k, %a : f32
  %m = math.absf %p : f32
  %r = arith.subf %c, %m : f32
  return %r : f32
}
