// Sums of a difference and a sum of products.
// for each i: s = s + (x*a - y*b); t = t + (x*b + y*a)
func.func @kernel(%x: memref<1024xf64>, %y: memref<1024xf64>, %z: memref<1024xf64>, %a: f64, %b: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1024 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%s = %b, %t = %a) -> (f64, f64) {
    %v1 = memref.load %x[%i] : memref<1024xf64>
    %v2 = arith.mulf %v1, %a fastmath<contract> : f64
    %v3 = memref.load %y[%i] : memref<1024xf64>
    %v4 = arith.mulf %v3, %b fastmath<contract> : f64
    %v5 = arith.subf %v2, %v4 fastmath<contract> : f64
    %v6 = arith.addf %s, %v5 fastmath<contract> : f64
    %v7 = arith.mulf %v1, %b fastmath<contract> : f64
    %v8 = arith.mulf %v3, %a fastmath<contract> : f64
    %v9 = arith.addf %v7, %v8 fastmath<contract> : f64
    %v10 = arith.addf %t, %v9 fastmath<contract> : f64
    scf.yield %v6, %v10 : f64, f64
  }
  memref.store %r#1, %z[%c0] : memref<1024xf64>
  return %r#0 : f64
}
