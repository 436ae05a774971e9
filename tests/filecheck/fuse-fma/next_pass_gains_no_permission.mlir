// A guard takes the only flag off @bucket. Its flagless ops stay forbidden, in the next pass of the
// same pipeline and in a second run. Its neighbour never had a flag, and is rewritten as before.
// RUN: fma-opt %s -p fuse-fma,fuse-rsqrt | filecheck %s
// RUN: fma-opt %s -p fuse-fma | fma-opt - -p fuse-rsqrt | fma-opt - -p fuse-fma | filecheck %s

func.func private @scaled(%x: f64, %scale: f64) -> f64 {
  %product = arith.mulf %x, %scale fastmath<contract> : f64
  return %product : f64
}

// CHECK-LABEL: @bucket(
// CHECK-SAME: fp.had_flags
// CHECK-NOT: {{fastmath|math.fma|math.rsqrt}}
func.func @bucket(%x: f64, %scale: f64, %low: f64, %y: f64) -> (i64, f64, f64) {
  %product = call @scaled(%x, %scale) : (f64, f64) -> f64
  %offset = arith.subf %product, %low fastmath<contract> : f64
  %index = arith.fptosi %offset : f64 to i64
  %square = arith.mulf %y, %y : f64
  %sum = arith.addf %square, %y : f64
  %one = arith.constant 1.0 : f64
  %length = math.sqrt %y : f64
  %weight = arith.divf %one, %length : f64
  return %index, %sum, %weight : i64, f64, f64
}

// CHECK-LABEL: @flagless(
// CHECK-NOT: had_flags
// CHECK: math.fma
// CHECK: math.rsqrt
func.func @flagless(%y: f64) -> (f64, f64) {
  %square = arith.mulf %y, %y : f64
  %sum = arith.addf %square, %y : f64
  %one = arith.constant 1.0 : f64
  %length = math.sqrt %y : f64
  %weight = arith.divf %one, %length : f64
  return %sum, %weight : f64, f64
}
