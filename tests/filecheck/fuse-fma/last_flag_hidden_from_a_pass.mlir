// Another pass does not see a precise op's flags. If it drops that op, the rest stay forbidden.
// RUN: fma-opt %s -p dce,fuse-fma | filecheck %s

// CHECK: fp.had_flags
// CHECK-NOT: math.fma
func.func @f(%a: f32, %b: f32) -> f32 {
  %unused = arith.mulf %a, %a fastmath<contract> {fma.precise} : f32
  %p = arith.mulf %a, %b : f32
  %s = arith.addf %p, %b : f32
  return %s : f32
}
