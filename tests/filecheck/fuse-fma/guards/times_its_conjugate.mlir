// RUN: fma-opt %s -p fuse-fma --remarks 2>&1 | filecheck %s

// This is what MLIR lowers `z * conj(z)` to. The parts pass through a new complex number.
// CHECK: guard equal-products
// CHECK: %real = math.fma
// CHECK: %imaginary = arith.addf
func.func @squared_magnitude(%z: complex<f32>) -> complex<f32> {
  %x = complex.re %z : complex<f32>
  %y = complex.im %z : complex<f32>
  %minus_y = arith.negf %y : f32
  %conjugate = complex.create %x, %minus_y : complex<f32>
  %a = complex.re %z : complex<f32>
  %b = complex.im %z : complex<f32>
  %c = complex.re %conjugate : complex<f32>
  %d = complex.im %conjugate : complex<f32>
  %ac = arith.mulf %a, %c : f32
  %bd = arith.mulf %b, %d : f32
  %real = arith.subf %ac, %bd : f32
  %bc = arith.mulf %b, %c : f32
  %ad = arith.mulf %a, %d : f32
  %imaginary = arith.addf %bc, %ad : f32
  %r = complex.create %real, %imaginary : complex<f32>
  return %r : complex<f32>
}
