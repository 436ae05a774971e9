// RUN: fma-opt %s -p fuse-fma | filecheck %s
// RUN: fma-opt %s -p 'reassociate-fma{assume=fast},fuse-fma' | filecheck %s

// CHECK-LABEL: func.func @fma(
// CHECK: %s = arith.addf
func.func @fma(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  return
}

// CHECK-LABEL: func.func @fmaf(
// CHECK: %s = arith.addf
// CHECK-NOT: math.fma
func.func @fmaf(%a: f64, %b: f64, %c: f64, %d: f64, %e: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %q = arith.mulf %d, %e : f64
  %t = arith.addf %s, %q : f64
  return
}

// CHECK-LABEL: func.func @fmal(
// CHECK-NOT: math.fma
func.func @fmal(%a: f64, %b: f64) {
  %one = arith.constant 1.0 : f64
  %s = arith.addf %a, %one : f64
  %p = arith.mulf %s, %b : f64
  return
}

// CHECK-LABEL: func.func @fmax(
// CHECK: %s = math.fma
func.func @fmax(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  return
}
