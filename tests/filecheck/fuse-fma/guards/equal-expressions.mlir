// RUN: fma-opt %s -p fuse-fma -o %t && filecheck %s --check-prefixes=CHECK,ALL < %t
// RUN: fma-opt %t -p fuse-fma | diff %t -
// RUN: fma-opt %s -p 'fuse-fma{uses=any target=znver3}' -o %t
// RUN: filecheck %s --check-prefixes=CHECK,ANY < %t
// RUN: fma-opt %t -p 'fuse-fma{uses=any target=znver3}' | diff %t -

// CHECK-LABEL: func.func @both_fuse(
// CHECK: %s = math.fma
// CHECK: %t = math.fma
func.func @both_fuse(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %q = arith.mulf %b, %a : f64
  %t = arith.addf %c, %q : f64
  return
}

// CHECK-LABEL: func.func @one_product_lives_on(
// ALL-NOT: math.fma
// ANY: %s = math.fma
// ANY: %t = math.fma
func.func @one_product_lives_on(%a: f64, %b: f64, %c: f64) -> f64 {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %q = arith.mulf %b, %a : f64
  %t = arith.addf %c, %q : f64
  return %q : f64
}

// CHECK-LABEL: func.func @negated(
// ALL-NOT: math.fma
func.func @negated(%a: f64, %b: f64, %c: f64) -> f64 {
  %p = arith.mulf %a, %b : f64
  %s = arith.subf %p, %c : f64
  %q = arith.mulf %a, %b : f64
  %t = arith.subf %c, %q : f64
  return %q : f64
}

// CHECK-LABEL: func.func @another_addend(
// CHECK: %s = math.fma
func.func @another_addend(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %q = arith.mulf %b, %a : f64
  %t = arith.addf %d, %q : f64
  return %q : f64
}

// By program order alone, the second sum would take c*d.
// CHECK-LABEL: func.func @different_rivals(
// CHECK: %s = math.fma %a, %b, %q
// CHECK: %t = math.fma %a, %b, %q2
func.func @different_rivals(%a: f64, %b: f64, %c: f64, %d: f64) {
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.addf %p, %q : f64
  %q2 = arith.mulf %c, %d : f64
  %p2 = arith.mulf %a, %b : f64
  %t = arith.addf %q2, %p2 : f64
  return
}

// CHECK-LABEL: func.func @one_without_the_flag(
// CHECK: %s = arith.addf %p, %c : f64
// CHECK-NOT: math.fma
func.func @one_without_the_flag(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b fastmath<contract> : f64
  %s = arith.addf %p, %c fastmath<contract> : f64
  %q = arith.mulf %a, %b : f64
  %t = arith.addf %q, %c : f64
  return
}

// CHECK-LABEL: func.func @one_product_in_both(
// CHECK-NOT: math.fma
// CHECK: return
func.func @one_product_in_both(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b fastmath<contract> : f64
  %s = arith.addf %p, %c fastmath<contract> : f64
  %t = arith.addf %p, %c : f64
  return
}

// On Zen 3 the carried sum is faster unfused, and its copy must follow.
// CHECK-LABEL: func.func @one_in_a_timed_loop(
// ALL: %s = math.fma
// ALL: %t = math.fma
// ANY-NOT: math.fma
func.func @one_in_a_timed_loop(%a: f64, %b: f64, %m: memref<?xf64>, %o: memref<?xf64>, %n: index) {
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 1 : index
  %r = scf.for %j = %i0 to %n step %i1 iter_args(%sum = %b) -> (f64) {
    %x = memref.load %m[%j] : memref<?xf64>
    %p = arith.mulf %x, %a : f64
    %s = arith.addf %p, %sum : f64
    %q = arith.mulf %x, %a : f64
    %t = arith.addf %q, %sum : f64
    memref.store %t, %o[%j] : memref<?xf64>
    scf.yield %s : f64
  }
  return
}

// That one was meant to be rounded differently.
// CHECK-LABEL: func.func @one_opted_out(
// CHECK: %s = math.fma
// CHECK: %t = arith.addf
func.func @one_opted_out(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %q = arith.mulf %b, %a : f64
  %t = arith.addf %q, %c {fma.precise} : f64
  return
}

// CHECK-LABEL: func.func @one_fenced(
// CHECK: %s = math.fma
// CHECK: %t = arith.addf
func.func @one_fenced(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %q = arith.mulf %b, %a : f64
  %f = fma.fence %q : f64
  %t = arith.addf %f, %c : f64
  return
}

// It opts neither product out.
// CHECK-LABEL: func.func @a_fence_on_the_addend(
// CHECK-NOT: math.fma
// CHECK: return
func.func @a_fence_on_the_addend(%a: f64, %b: f64, %c: f64) {
  %f = fma.fence %c : f64
  %p = arith.mulf %a, %b fastmath<contract> : f64
  %s = arith.addf %p, %f fastmath<contract> : f64
  %q = arith.mulf %a, %b : f64
  %t = arith.addf %q, %f : f64
  return
}

// CHECK-LABEL: func.func @in_another_function(
// CHECK: %s = math.fma
func.func @in_another_function(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  return
}
