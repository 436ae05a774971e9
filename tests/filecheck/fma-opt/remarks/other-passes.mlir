// RUN: fma-opt %s -p fuse-rsqrt,reassociate-fma,unfuse-fma,convert-fma-to-vector --remarks -o /dev/null 2>&1 | filecheck %s

func.func @root_lives_on(%a: f32, %b: f32, %c: f32) {
  %one = arith.constant 1.0 : f32
  %s = math.sqrt %a : f32
  // CHECK: .mlir:7:{{[0-9]+}}: remark: fuse-rsqrt: not rewritten: another use keeps the square root alive
  %r = arith.divf %one, %s : f32
  %n = arith.negf %s : f32
  return
}

func.func @sum(%a: f32, %b: f32, %c: f32) {
  %p = arith.mulf %a, %b : f32
  %q = arith.mulf %b, %c : f32
  %s = arith.addf %p, %q : f32
  // CHECK: .mlir:17:{{[0-9]+}}: remark: reassociate-fma: not rewritten: an op lacks fastmath<contract,nsz,reassoc>
  %r = arith.addf %s, %c : f32
  return
}

func.func @rounding_error(%a: f32, %b: f32, %c: f32) {
  %p = arith.mulf %a, %b : f32
  %n = arith.negf %p : f32
  // CHECK: .mlir:26:{{[0-9]+}}: remark: unfuse-fma: not rewritten: guard rounding-error
  // CHECK: remark: convert-fma-to-vector: not rewritten: vector.fma takes only vectors
  %r = math.fma %a, %b, %n : f32
  return
}
