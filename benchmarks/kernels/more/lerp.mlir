// The carried value is in a factor and the addend.
// for each i: s = s + a*(x - s)
func.func @kernel(%x: memref<1024xf64>, %y: memref<1024xf64>, %z: memref<1024xf64>, %a: f64, %b: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1024 : index
  %r:1 = scf.for %i = %c0 to %n step %c1 iter_args(%s = %b) -> (f64) {
    %v1 = memref.load %x[%i] : memref<1024xf64>
    %v2 = arith.subf %v1, %s fastmath<contract> : f64
    %v3 = arith.mulf %a, %v2 fastmath<contract> : f64
    %v4 = arith.addf %s, %v3 fastmath<contract> : f64
    scf.yield %v4 : f64
  }
  return %r#0 : f64
}
