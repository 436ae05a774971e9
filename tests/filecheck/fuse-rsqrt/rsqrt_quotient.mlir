// RUN: fma-opt %s -p 'fuse-rsqrt{assume=none}' | filecheck %s

// Under assume=none, @strict has no permission. @quotient needs arcp as well as contract. No
// math.rsqrt appears. The values use a correctly rounded rsqrt.
// VALUES @strict(2.0): divide=[0.7071067811865475] rsqrt=[0.7071067811865476]
// VALUES @quotient(49.0, 2401.0): divide=[1.0] rsqrt=[0.9999999999999999]

// CHECK-LABEL: @strict(
// CHECK-NEXT: %one = arith.constant 1.0 : f64
// CHECK-NEXT: %s = math.sqrt %x : f64
// CHECK-NEXT: %r = arith.divf %one, %s : f64
// CHECK-NEXT: return %r : f64
func.func @strict(%x: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %s = math.sqrt %x : f64
  %r = arith.divf %one, %s : f64
  return %r : f64
}

// CHECK-LABEL: @quotient(
// CHECK-NEXT: %s = math.sqrt %b fastmath<contract> : f64
// CHECK-NEXT: %r = arith.divf %a, %s fastmath<contract> : f64
// CHECK-NEXT: return %r : f64
func.func @quotient(%a: f64, %b: f64) -> f64 {
  %s = math.sqrt %b fastmath<contract> : f64
  %r = arith.divf %a, %s fastmath<contract> : f64
  return %r : f64
}
