// Two sums at once.
// for each i: s = s + x*y; t = t + x*x
func.func @kernel(%x: memref<1024xf64>, %y: memref<1024xf64>, %z: memref<1024xf64>, %a: f64, %b: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1024 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%s = %b, %t = %a) -> (f64, f64) {
    %v1 = memref.load %x[%i] : memref<1024xf64>
    %v2 = memref.load %y[%i] : memref<1024xf64>
    %v3 = arith.mulf %v1, %v2 fastmath<contract> : f64
    %v4 = arith.addf %s, %v3 fastmath<contract> : f64
    %v5 = arith.mulf %v1, %v1 fastmath<contract> : f64
    %v6 = arith.addf %t, %v5 fastmath<contract> : f64
    scf.yield %v4, %v6 : f64, f64
  }
  memref.store %r#1, %z[%c0] : memref<1024xf64>
  return %r#0 : f64
}
