// A short polynomial, per element.
// for each i: z = (0.3 + x*(0.2 + x*(0.1 + x*a)))
func.func @kernel(%x: memref<1024xf64>, %y: memref<1024xf64>, %z: memref<1024xf64>, %a: f64, %b: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1024 : index
  scf.for %i = %c0 to %n step %c1 {
    %v1 = arith.constant 0.3 : f64
    %v2 = memref.load %x[%i] : memref<1024xf64>
    %v3 = arith.constant 0.2 : f64
    %v4 = arith.constant 0.1 : f64
    %v5 = arith.mulf %v2, %a fastmath<contract> : f64
    %v6 = arith.addf %v4, %v5 fastmath<contract> : f64
    %v7 = arith.mulf %v2, %v6 fastmath<contract> : f64
    %v8 = arith.addf %v3, %v7 fastmath<contract> : f64
    %v9 = arith.mulf %v2, %v8 fastmath<contract> : f64
    %v10 = arith.addf %v1, %v9 fastmath<contract> : f64
    memref.store %v10, %z[%i] : memref<1024xf64>
  }
  return %a : f64
}
