// RUN: fma-opt %s -p fuse-fma | filecheck %s

// CHECK-LABEL: @from_minus_zero
// CHECK-NEXT: %[[N:.*]] = arith.negf %a
// CHECK-NEXT: %r = math.fma %[[N]], %b, %c
// CHECK-NEXT: return
func.func @from_minus_zero(%a: f64, %b: f64, %c: f64) -> f64 {
  %z = arith.constant -0.0 : f64
  %p = arith.mulf %a, %b fastmath<contract> : f64
  %n = arith.subf %z, %p : f64
  %r = arith.addf %n, %c fastmath<contract> : f64
  return %r : f64
}

// 0.0 - 0.0 is 0.0, so this is no negation.
// CHECK-LABEL: @from_zero
// CHECK: %n = arith.subf %z, %p
// CHECK-NEXT: %r = arith.addf %n, %c
func.func @from_zero(%a: f64, %b: f64, %c: f64) -> f64 {
  %z = arith.constant 0.0 : f64
  %p = arith.mulf %a, %b fastmath<contract> : f64
  %n = arith.subf %z, %p : f64
  %r = arith.addf %n, %c fastmath<contract> : f64
  return %r : f64
}

// CHECK-LABEL: @from_zero_under_nsz
// CHECK-NEXT: %[[N:.*]] = arith.negf %a
// CHECK-NEXT: %r = math.fma %[[N]], %b, %c
func.func @from_zero_under_nsz(%a: f64, %b: f64, %c: f64) -> f64 {
  %z = arith.constant 0.0 : f64
  %p = arith.mulf %a, %b fastmath<contract> : f64
  %n = arith.subf %z, %p fastmath<nsz> : f64
  %r = arith.addf %n, %c fastmath<contract> : f64
  return %r : f64
}

// CHECK-LABEL: @times_minus_one
// CHECK-NEXT: %r = math.fma %a, %b, %c
// CHECK-NEXT: return
func.func @times_minus_one(%a: f64, %b: f64, %c: f64) -> f64 {
  %k = arith.constant -1.0 : f64
  %p = arith.mulf %a, %b : f64
  %n = arith.mulf %p, %k : f64
  %r = arith.subf %c, %n : f64
  return %r : f64
}

// CHECK-LABEL: @minus_one_first
// CHECK-NEXT: %r = math.fma %a, %b, %a
func.func @minus_one_first(%a: vector<2xf32>, %b: vector<2xf32>) -> vector<2xf32> {
  %k = arith.constant dense<-1.0> : vector<2xf32>
  %p = arith.mulf %a, %b : vector<2xf32>
  %n = arith.mulf %k, %p : vector<2xf32>
  %r = arith.subf %a, %n : vector<2xf32>
  return %r : vector<2xf32>
}

// CHECK-LABEL: @one_lane_only
// CHECK: %p = arith.mulf %a, %b
// CHECK-NEXT: %r = math.fma %k, %p, %a
func.func @one_lane_only(%a: vector<2xf32>, %b: vector<2xf32>) -> vector<2xf32> {
  %k = arith.constant dense<[-1.0, 1.0]> : vector<2xf32>
  %p = arith.mulf %a, %b : vector<2xf32>
  %n = arith.mulf %k, %p : vector<2xf32>
  %r = arith.addf %a, %n : vector<2xf32>
  return %r : vector<2xf32>
}

// CHECK-LABEL: @precise_negation
// CHECK: %n = arith.mulf %p, %k {fma.precise}
// CHECK-NEXT: %r = arith.addf %n, %c
func.func @precise_negation(%a: f64, %b: f64, %c: f64) -> f64 {
  %k = arith.constant -1.0 : f64
  %p = arith.mulf %a, %b : f64
  %n = arith.mulf %p, %k {fma.precise} : f64
  %r = arith.addf %n, %c : f64
  return %r : f64
}

// -(-a*b - c)
// CHECK-LABEL: @signs_cancel
// CHECK-NEXT: %r = math.fma %a, %b, %c fastmath<nsz,contract>
// CHECK-NEXT: return %r
func.func @signs_cancel(%a: f64, %b: f64, %c: f64) -> f64 {
  %n = arith.negf %a : f64
  %p = arith.mulf %n, %b fastmath<nsz,contract> : f64
  %s = arith.subf %p, %c fastmath<nsz,contract> : f64
  %r = arith.negf %s : f64
  return %r : f64
}

// Where a*b is -c, this gives -0.0 and a*b + c gives 0.0.
// CHECK-LABEL: @signs_stay_without_nsz
// CHECK: %s = math.fma
// CHECK-NEXT: %r = arith.negf %s
func.func @signs_stay_without_nsz(%a: f64, %b: f64, %c: f64) -> f64 {
  %n = arith.negf %a : f64
  %p = arith.mulf %n, %b fastmath<contract> : f64
  %s = arith.subf %p, %c fastmath<contract> : f64
  %r = arith.negf %s : f64
  return %r : f64
}

// One minus would become two.
// CHECK-LABEL: @nothing_to_cancel
// CHECK-NEXT: %s = math.fma %a, %b, %c
// CHECK-NEXT: %r = arith.negf %s
func.func @nothing_to_cancel(%a: f64, %b: f64, %c: f64) -> f64 {
  %p = arith.mulf %a, %b fastmath<nsz,contract> : f64
  %s = arith.addf %p, %c fastmath<nsz,contract> : f64
  %r = arith.negf %s : f64
  return %r : f64
}

// CHECK-LABEL: @read_with_both_signs
// CHECK: %s = math.fma
// CHECK-NEXT: %r = arith.negf %s
// CHECK-NEXT: return %r, %s
func.func @read_with_both_signs(%a: f64, %b: f64, %c: f64) -> (f64, f64) {
  %n = arith.negf %a : f64
  %p = arith.mulf %n, %b fastmath<nsz,contract> : f64
  %s = arith.subf %p, %c fastmath<nsz,contract> : f64
  %r = arith.negf %s : f64
  return %r, %s : f64, f64
}

// c*d - (-a*b - c): the outer subtract gives the inner FMA its minus.
// CHECK-LABEL: @subtracted_fma
// CHECK-NEXT: %s = math.fma %a, %b, %c
// CHECK-NEXT: %r = math.fma %c, %d, %s
func.func @subtracted_fma(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %n = arith.negf %a : f64
  %p = arith.mulf %n, %b fastmath<nsz,contract> : f64
  %s = arith.subf %p, %c fastmath<nsz,contract> : f64
  %q = arith.mulf %c, %d fastmath<nsz,contract> : f64
  %r = arith.subf %q, %s fastmath<nsz,contract> : f64
  return %r : f64
}
