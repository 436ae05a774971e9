// RUN: fma-opt %s -p fuse-fma -o %t && filecheck %s < %t
// RUN: fma-opt %t -p fuse-fma | diff %t -
// RUN: fma-opt %s -p 'fuse-fma{guard=off}' | filecheck %s --check-prefix=OFF

// OFF-NOT: %s = arith.addf
// OFF: @hoisted_multiply

#id = affine_map<(d0) -> (d0)>
#all = affine_map<(d0) -> ()>
#none = affine_map<() -> ()>

func.func private @floor(f64) -> f64
func.func private @lround(f64) -> i64
func.func private @exp(f64) -> f64

// CHECK-LABEL: func.func @converted(
// CHECK: %s = arith.addf
func.func @converted(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %i = arith.fptosi %s : f64 to i64
  return
}

// CHECK-LABEL: func.func @unsigned(
// CHECK: %s = arith.addf
func.func @unsigned(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %i = arith.fptoui %s : f64 to i32
  return
}

// CHECK-LABEL: func.func @math_floor(
// CHECK: %s = arith.addf
func.func @math_floor(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %r = math.floor %s : f64
  return
}

// CHECK-LABEL: func.func @math_ceil(
// CHECK: %s = arith.addf
func.func @math_ceil(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %r = math.ceil %s : f64
  return
}

// CHECK-LABEL: func.func @math_round(
// CHECK: %s = arith.addf
func.func @math_round(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %r = math.round %s : f64
  return
}

// CHECK-LABEL: func.func @libm_floor(
// CHECK: %s = arith.addf
func.func @libm_floor(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %r = func.call @floor(%s) : (f64) -> f64
  return
}

// CHECK-LABEL: func.func @libm_lround(
// CHECK: %s = arith.addf
func.func @libm_lround(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %i = func.call @lround(%s) : (f64) -> i64
  return
}

// CHECK-LABEL: func.func @libm_exp(
// CHECK: %s = math.fma
func.func @libm_exp(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %r = func.call @exp(%s) : (f64) -> f64
  %i = arith.fptosi %r : f64 to i64
  return
}

// CHECK-LABEL: func.func @through_adds(
// CHECK: %s = arith.addf
func.func @through_adds(%a: f64, %b: f64, %c: f64, %d: f64, %e: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %t = arith.subf %d, %s : f64
  %u = arith.negf %t : f64
  %v = arith.addf %u, %e : f64
  %i = arith.fptosi %v : f64 to i64
  return
}

// CHECK-LABEL: func.func @scaled_by_constants(
// CHECK: %s = arith.addf
func.func @scaled_by_constants(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %k = arith.constant 255.0 : f64
  %t = arith.mulf %k, %s : f64
  %u = arith.divf %t, %k : f64
  %i = arith.fptosi %u : f64 to i64
  return
}

// CHECK-LABEL: func.func @scaled_by_a_constant_in_a_variable(
// CHECK: %s = arith.addf
func.func @scaled_by_a_constant_in_a_variable(%a: f64, %b: f64, %c: f64) {
  %m = memref.alloca() : memref<f64>
  %n = arith.constant 255 : i32
  %k = arith.sitofp %n : i32 to f64
  memref.store %k, %m[] : memref<f64>
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %x = memref.load %m[] : memref<f64>
  %t = arith.mulf %s, %x : f64
  %i = arith.fptosi %t : f64 to i64
  return
}

// CHECK-LABEL: func.func @scaled_by_an_argument(
// CHECK: %s = math.fma
func.func @scaled_by_an_argument(%a: f64, %b: f64, %c: f64, %d: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %t = arith.mulf %s, %d : f64
  %i = arith.fptosi %t : f64 to i64
  return
}

// CHECK-LABEL: func.func @a_divisor(
// CHECK: %s = math.fma
func.func @a_divisor(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %k = arith.constant 255.0 : f64
  %t = arith.divf %k, %s : f64
  %i = arith.fptosi %t : f64 to i64
  return
}

// CHECK-LABEL: func.func @through_a_cast(
// CHECK: %s = arith.addf
func.func @through_a_cast(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %t = arith.truncf %s : f64 to f32
  %i = arith.fptosi %t : f32 to i32
  return
}

// CHECK-LABEL: func.func @only_a_cast(
// CHECK: %s = math.fma
func.func @only_a_cast(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %t = arith.truncf %s : f64 to f32
  return
}

// CHECK-LABEL: func.func @clamped(
// CHECK: %s = arith.addf
func.func @clamped(%a: f64, %b: f64, %c: f64, %d: f64, %e: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %t = arith.maxnumf %s, %d : f64
  %u = arith.minnumf %e, %t : f64
  %i = arith.fptosi %u : f64 to i64
  return
}

// CHECK-LABEL: func.func @selected(
// CHECK: %s = arith.addf
func.func @selected(%a: f64, %b: f64, %c: f64, %d: f64, %if: i1) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %t = arith.select %if, %d, %s : f64
  %i = arith.fptosi %t : f64 to i64
  return
}

// CHECK-LABEL: func.func @only_the_condition(
// CHECK: %s = math.fma
func.func @only_the_condition(%a: f64, %b: f64, %c: f64, %d: f64, %e: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %if = arith.cmpf olt, %s, %d : f64
  %t = arith.select %if, %d, %e : f64
  %i = arith.fptosi %t : f64 to i64
  return
}

// CHECK-LABEL: func.func @through_memory(
// CHECK: %s = arith.addf
func.func @through_memory(%a: f64, %b: f64, %c: f64, %m: memref<?xf64>, %j: index, %k: index) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  memref.store %s, %m[%j] : memref<?xf64>
  %x = memref.load %m[%k] : memref<?xf64>
  %i = arith.fptosi %x : f64 to i64
  return
}

// CHECK-LABEL: func.func @other_memory(
// CHECK: %s = math.fma
func.func @other_memory(%a: f64, %b: f64, %c: f64, %m: memref<f64>, %n: memref<f64>) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  memref.store %s, %m[] : memref<f64>
  %x = memref.load %n[] : memref<f64>
  %i = arith.fptosi %x : f64 to i64
  return
}

// CHECK-LABEL: func.func @cut(
func.func @cut(%a: f64) -> i64 {
  %i = arith.fptosi %a : f64 to i64
  return %i : i64
}

// CHECK-LABEL: func.func @cut_by_a_callee(
// CHECK: %s = arith.addf
func.func @cut_by_a_callee(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %i = func.call @cut(%s) : (f64) -> i64
  return
}

// CHECK-LABEL: func.func @returned(
// CHECK: %s = arith.addf
func.func @returned(%a: f64, %b: f64, %c: f64) -> f64 {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  return %s : f64
}

// CHECK-LABEL: func.func @cut_by_a_caller(
func.func @cut_by_a_caller(%a: f64) {
  %r = func.call @returned(%a, %a, %a) : (f64, f64, f64) -> f64
  %i = arith.fptosi %r : f64 to i64
  return
}

// CHECK-LABEL: func.func @in_one_loop(
// CHECK: %s = arith.addf
func.func @in_one_loop(%a: f64, %b: f64, %c: f64, %n: index) {
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 1 : index
  scf.for %j = %i0 to %n step %i1 {
    %p = arith.mulf %a, %b : f64
    %s = arith.addf %p, %c : f64
    %i = arith.fptosi %s : f64 to i64
  }
  return
}

// CHECK-LABEL: func.func @dot_product(
// CHECK: %s = math.fma
func.func @dot_product(%a: f64, %b: f64, %m: memref<?xf64>, %n: index) {
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 1 : index
  %r = scf.for %j = %i0 to %n step %i1 iter_args(%sum = %b) -> (f64) {
    %x = memref.load %m[%j] : memref<?xf64>
    %p = arith.mulf %x, %a : f64
    %s = arith.addf %p, %sum : f64
    scf.yield %s : f64
  }
  %i = arith.fptosi %r : f64 to i64
  return
}

// CHECK-LABEL: func.func @dot_product_of_branches(
// CHECK: %s = math.fma
func.func @dot_product_of_branches(%a: f64, %b: f64, %m: memref<?xf64>, %n: index) {
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 1 : index
  cf.br ^loop(%i0, %b : index, f64)
^loop(%j: index, %sum: f64):
  %x = memref.load %m[%j] : memref<?xf64>
  %p = arith.mulf %x, %a : f64
  %s = arith.addf %p, %sum : f64
  %next = arith.addi %j, %i1 : index
  %more = arith.cmpi slt, %next, %n : index
  cf.cond_br %more, ^loop(%next, %s : index, f64), ^done
^done:
  %i = arith.fptosi %s : f64 to i64
  return
}

// CHECK-LABEL: func.func @dot_product_cut_by_a_callee(
// CHECK: %s = math.fma
func.func @dot_product_cut_by_a_callee(%a: f64, %b: f64, %m: memref<?xf64>, %n: index) {
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 1 : index
  cf.br ^loop(%i0, %b : index, f64)
^loop(%j: index, %sum: f64):
  %x = memref.load %m[%j] : memref<?xf64>
  %p = arith.mulf %x, %a : f64
  %s = arith.addf %p, %sum : f64
  %next = arith.addi %j, %i1 : index
  %more = arith.cmpi slt, %next, %n : index
  cf.cond_br %more, ^loop(%next, %s : index, f64), ^done
^done:
  %i = func.call @cut(%s) : (f64) -> i64
  return
}

// CHECK-LABEL: func.func @bias_after_a_dot_product(
// CHECK: %t = math.fma
// CHECK: %s = arith.addf
func.func @bias_after_a_dot_product(%a: f64, %b: f64, %c: f64, %n: index) {
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 1 : index
  %r = scf.for %j = %i0 to %n step %i1 iter_args(%sum = %b) -> (f64) {
    %q = arith.mulf %sum, %a : f64
    %t = arith.addf %q, %b : f64
    scf.yield %t : f64
  }
  %p = arith.mulf %r, %a : f64
  %s = arith.addf %p, %c : f64
  %i = arith.fptosi %s : f64 to i64
  return
}

// CHECK-LABEL: func.func @in_the_next_generic(
// CHECK: %s = arith.addf
func.func @in_the_next_generic(%a: f64, %c: f64, %v: tensor<8xf64>, %o: tensor<8xi64>) {
  %t = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%v : tensor<8xf64>) outs(%v : tensor<8xf64>) {
  ^bb0(%x: f64, %out: f64):
    %p = arith.mulf %x, %a : f64
    %s = arith.addf %p, %c : f64
    linalg.yield %s : f64
  } -> tensor<8xf64>
  %q = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%t : tensor<8xf64>) outs(%o : tensor<8xi64>) {
  ^bb0(%x2: f64, %o2: i64):
    %i = arith.fptosi %x2 : f64 to i64
    linalg.yield %i : i64
  } -> tensor<8xi64>
  return
}

// CHECK-LABEL: func.func @linalg_reduction(
// CHECK: %s = math.fma
func.func @linalg_reduction(%a: f64, %v: tensor<8xf64>, %z: tensor<f64>, %o: tensor<i64>) {
  %t = linalg.generic {indexing_maps = [#id, #all], iterator_types = ["reduction"]} ins(%v : tensor<8xf64>) outs(%z : tensor<f64>) {
  ^bb0(%x: f64, %sum: f64):
    %p = arith.mulf %x, %a : f64
    %s = arith.addf %p, %sum : f64
    linalg.yield %s : f64
  } -> tensor<f64>
  %q = linalg.generic {indexing_maps = [#none, #none], iterator_types = []} ins(%t : tensor<f64>) outs(%o : tensor<i64>) {
  ^bb0(%x2: f64, %o2: i64):
    %i = arith.fptosi %x2 : f64 to i64
    linalg.yield %i : i64
  } -> tensor<i64>
  return
}

// LLVM would fuse this once the loop is unrolled, so the flag comes off.
// CHECK-LABEL: func.func @hoisted_multiply(
// CHECK: %s = arith.addf %p, %c : f64
func.func @hoisted_multiply(%a: f64, %b: f64, %c: f64, %n: index) {
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 1 : index
  %p = arith.mulf %a, %b fastmath<contract> : f64
  scf.for %j = %i0 to %n step %i1 {
    %s = arith.addf %p, %c fastmath<contract> : f64
    %i = arith.fptosi %s : f64 to i64
  }
  return
}
