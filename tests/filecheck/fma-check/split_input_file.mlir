// Each part of a split file is checked by itself, so two parts may each have an @f.
// RUN: fma-check %s --split-input-file -p fuse-fma
func.func @f(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %a : f32
  %r = arith.addf %p, %b : f32
  return %r : f32
}
// -----
func.func @f(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %a : f32
  %r = arith.subf %p, %b : f32
  return %r : f32
}
