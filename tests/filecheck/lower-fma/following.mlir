// RUN: fma-opt %s -p lower-fma 2>&1 | filecheck %s

// CHECK-NOT: warning

// CHECK-LABEL: func.func @between_casts(
// CHECK: %p = arith.mulf %a, %b : f64
// CHECK: %s = arith.addf %w, %c : f64
func.func @between_casts(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b fastmath<contract> : f64
  %n = arith.truncf %p : f64 to f32
  %f = fma.fence %n : f32
  %w = arith.extf %f : f32 to f64
  %s = arith.addf %w, %c fastmath<contract> : f64
  return
}

// CHECK-LABEL: func.func @through_memory(
// CHECK: %p = arith.mulf %a, %b : f64
// CHECK: %s = arith.addf %f, %c : f64
// CHECK: %t = arith.addf %s, %c fastmath<contract>
func.func @through_memory(%a: f64, %b: f64, %c: f64, %m: memref<f64>) {
  %p = arith.mulf %a, %b fastmath<contract> : f64
  memref.store %p, %m[] : memref<f64>
  %f = memref.load %m[] : memref<f64>
  %g = fma.fence %f : f64
  %s = arith.addf %g, %c fastmath<contract> : f64
  %t = arith.addf %s, %c fastmath<contract> : f64
  return
}

// CHECK-LABEL: func.func @quotient(
// CHECK: %r = arith.divf %b, %root : f64
func.func @quotient(%a: f64, %b: f64) {
  %root = math.sqrt %a fastmath<fast> : f64
  %r = arith.divf %b, %root fastmath<fast> {fma.precise} : f64
  return
}

// CHECK-LABEL: func.func @fenced_root(
// CHECK: %r = arith.divf %b, %root fastmath<nnan,ninf,nsz> : f64
func.func @fenced_root(%a: f64, %b: f64) {
  %root = math.sqrt %a fastmath<fast> : f64
  %f = fma.fence %root : f64
  %r = arith.divf %b, %f fastmath<fast> : f64
  return
}
