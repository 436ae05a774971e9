func.func @axpy(%a: f32, %x: f32, %y: f32) -> f32 {
  %p = arith.mulf %a, %x : f32
  %r = arith.addf %p, %y : f32
  return %r : f32
}
