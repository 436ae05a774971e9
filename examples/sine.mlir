// The sine of an angle, from the lengths of the adjacent side and the hypotenuse.
func.func @sine(%adjacent: f32, %hypotenuse: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %inverse = arith.divf %one, %hypotenuse : f32
  %cosine = arith.mulf %adjacent, %inverse : f32
  %below = arith.subf %one, %cosine : f32
  %above = arith.addf %one, %cosine : f32
  %square = arith.mulf %below, %above : f32
  %sine = math.sqrt %square : f32
  return %sine : f32
}
