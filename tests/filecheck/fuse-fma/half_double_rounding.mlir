// RUN: fma-opt %s -p fuse-fma | filecheck %s

// Evaluate fma exactly and round once. Also checked with gmpy2: bf16 fma(3, 87, 2^-100) is 262,
// but 260 through f32 or f64.
// VALUES @half(9.0, 229.0, 5.960464477539063e-08): correct=[2062.0] via_f32=[2060.0]

// CHECK-LABEL: @half(
// CHECK-NEXT: %r = math.fma %a, %b, %c : f16
// CHECK-NEXT: return %r : f16
func.func @half(%a: f16, %b: f16, %c: f16) -> f16 {
  %r = math.fma %a, %b, %c : f16
  return %r : f16
}
