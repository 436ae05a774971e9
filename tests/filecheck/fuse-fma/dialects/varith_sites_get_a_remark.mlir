// A product that feeds a varith.add gets a remark, and the pass that it names leads to a fusion.
// RUN: fma-opt %s -p fuse-fma --remarks -o /dev/null 2>&1 | filecheck %s
// RUN: fma-opt %s -p convert-varith-to-arith,fuse-fma | filecheck %s --check-prefix=FUSED
// CHECK: remark: fuse-fma: not rewritten: the arithmetic is in the varith dialect, which is not rewritten; run convert-varith-to-arith first [dialect]
// FUSED: math.fma %a, %b, %c
func.func @f(%a: f32, %b: f32, %c: f32, %d: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %s = varith.add %p, %c, %d : f32
  return %s : f32
}
