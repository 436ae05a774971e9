// Bound by its stores.
// for each i: z = a*x + y
func.func @kernel(%x: memref<1024xf64>, %y: memref<1024xf64>, %z: memref<1024xf64>, %a: f64, %b: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1024 : index
  scf.for %i = %c0 to %n step %c1 {
    %v1 = memref.load %x[%i] : memref<1024xf64>
    %v2 = arith.mulf %a, %v1 fastmath<contract> : f64
    %v3 = memref.load %y[%i] : memref<1024xf64>
    %v4 = arith.addf %v2, %v3 fastmath<contract> : f64
    memref.store %v4, %z[%i] : memref<1024xf64>
  }
  return %a : f64
}
