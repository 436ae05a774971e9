// RUN: fma-opt %s -p fuse-fma --remarks 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY < %t

// CHECK: %turn = arith.subf
// WHY: guard edge: a sum that can cancel is compared
// CHECK: %sign = arith.subf
// WHY: guard edge: a sum that can cancel is compared
// CHECK: %nan_test = math.fma
// CHECK: %sum = math.fma
func.func @orientation(%a: f64, %b: f64, %c: f64, %d: f64) -> (i1, f64, i1, i1) {
  %ab = arith.mulf %a, %b : f64
  %cd = arith.mulf %c, %d : f64
  %turn = arith.subf %ab, %cd : f64
  %0 = arith.cmpf ogt, %turn, %a : f64
  %ac = arith.mulf %a, %c : f64
  %bd = arith.mulf %b, %d : f64
  %sign = arith.subf %ac, %bd : f64
  %1 = math.copysign %a, %sign : f64
  %ad = arith.mulf %a, %d : f64
  %bc = arith.mulf %b, %c : f64
  %nan_test = arith.subf %ad, %bc : f64
  %2 = arith.cmpf uno, %nan_test, %nan_test : f64
  %aa = arith.mulf %a, %a : f64
  %bb = arith.mulf %b, %b : f64
  %sum = arith.addf %aa, %bb : f64
  %3 = arith.cmpf ogt, %sum, %a : f64
  return %0, %1, %2, %3 : i1, f64, i1, i1
}

// No minus is in sight, but the test shows that the programmer expects one.
// CHECK: %tested = arith.addf
// WHY: guard edge: a rounding error could push a root
// CHECK: %untested = math.fma
func.func @tested_product(%r: f64, %s: f64, %d: f64) -> (i1, f64, f64) {
  %again = arith.mulf %r, %r : f64
  %ok = arith.cmpf oge, %again, %d : f64
  %rr = arith.mulf %r, %r : f64
  %tested = arith.addf %rr, %d : f64
  %0 = math.sqrt %tested : f64
  %ss = arith.mulf %s, %s : f64
  %untested = arith.addf %ss, %d : f64
  %1 = math.sqrt %untested : f64
  return %ok, %0, %1 : i1, f64, f64
}

// CHECK: %left = arith.subf
// WHY: guard edge: a rounding error could push a root
func.func @remainder(%q: f64, %s: f64, %dt: f64, %e: f64) -> f64 {
  %limit = arith.divf %q, %dt : f64
  %rate = arith.minimumf %s, %limit : f64
  %used = arith.mulf %rate, %dt : f64
  %left = arith.subf %q, %used : f64
  %0 = math.powf %left, %e : f64
  return %0 : f64
}

// CHECK: %gain = arith.subf
// WHY: guard ramp
// CHECK: %other_start = math.fma
// CHECK: %not_counted = math.fma
func.func @ramp(%k: i32, %n: f64, %start: f64, %x: f64, %j: i32) -> (f64, f64, f64) {
  %step = arith.divf %start, %n : f64
  %i = arith.sitofp %k : i32 to f64
  %p = arith.mulf %i, %step : f64
  %gain = arith.subf %start, %p : f64
  %l = arith.sitofp %j : i32 to f64
  %q = arith.mulf %l, %step : f64
  %other_start = arith.subf %x, %q : f64
  %r = arith.mulf %x, %step : f64
  %not_counted = arith.subf %start, %r : f64
  return %gain, %other_start, %not_counted : f64, f64, f64
}
