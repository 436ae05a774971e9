// A rotation: both carried values are factors.
// for each i: u = a*s - b*t + x; t = b*s + a*t; s = u
func.func @kernel(%x: memref<1024xf64>, %y: memref<1024xf64>, %z: memref<1024xf64>, %a: f64, %b: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1024 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%s = %b, %t = %a) -> (f64, f64) {
    %v1 = arith.mulf %a, %s fastmath<contract> : f64
    %v2 = arith.mulf %b, %t fastmath<contract> : f64
    %v3 = arith.subf %v1, %v2 fastmath<contract> : f64
    %v4 = memref.load %x[%i] : memref<1024xf64>
    %v5 = arith.addf %v3, %v4 fastmath<contract> : f64
    %v6 = arith.mulf %b, %s fastmath<contract> : f64
    %v7 = arith.mulf %a, %t fastmath<contract> : f64
    %v8 = arith.addf %v6, %v7 fastmath<contract> : f64
    scf.yield %v5, %v8 : f64, f64
  }
  memref.store %r#1, %z[%c0] : memref<1024xf64>
  return %r#0 : f64
}
