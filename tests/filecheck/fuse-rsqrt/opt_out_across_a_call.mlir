// A precise divide loses the flags under which LLVM would merge it with a root that it inlines.
// RUN: fma-opt %s -p fuse-rsqrt | filecheck %s

func.func private @length(%square: f32) -> f32 {
  %length = math.sqrt %square fastmath<fast> : f32
  return %length : f32
}

// CHECK: %kept = arith.divf %x, %length fastmath<nnan> {fma.precise}
// CHECK: %free = arith.divf %y, %length fastmath<nnan,arcp,contract,afn>
func.func @normalise(%x: f32, %y: f32, %square: f32) -> (f32, f32) {
  %length = call @length(%square) : (f32) -> f32
  %kept = arith.divf %x, %length fastmath<nnan,arcp,contract,afn> {fma.precise} : f32
  %free = arith.divf %y, %length fastmath<nnan,arcp,contract,afn> : f32
  return %kept, %free : f32, f32
}
