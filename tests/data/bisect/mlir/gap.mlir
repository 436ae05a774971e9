func.func @gap(%a: f64, %b: f64, %c: f64) -> f64 {
  %square = arith.mulf %a, %a fastmath<contract> : f64
  %near = arith.addf %square, %c fastmath<contract> : f64
  %product = arith.mulf %a, %b fastmath<contract> : f64
  %gap = arith.subf %product, %c fastmath<contract> : f64 // CULPRIT
  %scaled = arith.divf %gap, %near : f64
  return %scaled : f64
}
