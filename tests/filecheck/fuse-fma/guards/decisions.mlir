// RUN: fma-opt %s -p 'fuse-fma{guard=decisions}' -o %t && filecheck %s < %t
// RUN: fma-opt %t -p 'fuse-fma{guard=decisions}' | diff %t -
// RUN: fma-opt %s -p fuse-fma | filecheck %s --check-prefix=KNOWN

// KNOWN-NOT: %s = arith.addf
// KNOWN: @flags_come_off

#id = affine_map<(d0) -> (d0)>

func.func private @unknown(f64) -> i1
func.func private @printf(f64) -> i32
func.func private @print(f64) -> i32
func.func private @any_below(memref<memref<f64>>) -> i1

// CHECK-LABEL: func.func @compared(
// CHECK: %s = arith.addf
// CHECK: %t = math.fma
func.func @compared(%a: f64, %b: f64, %c: f64, %d: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %is = arith.cmpf olt, %s, %a : f64
  %q = arith.mulf %s, %d : f64
  %t = arith.addf %q, %c : f64
  return
}

// CHECK-LABEL: func.func @through_anything(
// CHECK: %s = arith.addf
func.func @through_anything(%a: f64, %b: f64, %c: f64, %d: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %t = math.sin %s : f64
  %u = arith.mulf %t, %d : f64
  %i = arith.fptosi %u : f64 to i64
  return
}

// CHECK-LABEL: func.func @bits(
// CHECK: %s = arith.addf
func.func @bits(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %i = arith.bitcast %s : f64 to i64
  return
}

// CHECK-LABEL: func.func @carried(
// CHECK: %s = arith.addf
func.func @carried(%a: f64, %b: f64, %c: f64, %n: index) {
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 1 : index
  %r = scf.for %j = %i0 to %n step %i1 iter_args(%x = %b) -> (f64) {
    %is = arith.cmpf olt, %x, %a : f64
    %p = arith.mulf %x, %b : f64
    %s = arith.addf %p, %c : f64
    scf.yield %s : f64
  }
  return
}

// CHECK-LABEL: func.func @chosen_by_a_decision(
// CHECK: %s = math.fma
func.func @chosen_by_a_decision(%a: f64, %b: f64, %c: f64) {
  %is = arith.cmpf olt, %b, %a : f64
  %r = scf.if %is -> (f64) {
    %p = arith.mulf %a, %b : f64
    %s = arith.addf %p, %c : f64
    scf.yield %s : f64
  } else {
    scf.yield %a : f64
  }
  return
}

// CHECK-LABEL: func.func @addresses_that_only_look_equal(
// CHECK: %s = arith.addf
func.func @addresses_that_only_look_equal(%a: f64, %b: f64, %c: f64, %m: memref<?xf64>, %at: memref<index>) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %j = memref.load %at[] : memref<index>
  func.call @advance(%at) : (memref<index>) -> ()
  %k = memref.load %at[] : memref<index>
  memref.store %s, %m[%j] : memref<?xf64>
  memref.store %b, %m[%k] : memref<?xf64>
  %x = memref.load %m[%j] : memref<?xf64>
  %is = arith.cmpf olt, %x, %a : f64
  return
}

func.func private @advance(memref<index>)

// CHECK-LABEL: func.func @other_memory(
// CHECK: %s = math.fma
func.func @other_memory(%a: f64, %b: f64, %c: f64, %m: memref<f64>, %n: memref<f64>) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  memref.store %s, %m[] : memref<f64>
  %x = memref.load %n[] : memref<f64>
  %is = arith.cmpf olt, %x, %a : f64
  return
}

// CHECK-LABEL: func.func @through_an_unknown_view(
// CHECK: %s = arith.addf
func.func @through_an_unknown_view(%a: f64, %b: f64, %c: f64, %m: memref<f64>) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %v = "other.view"(%m) : (memref<f64>) -> memref<f64>
  memref.store %s, %v[] : memref<f64>
  %x = memref.load %m[] : memref<f64>
  %is = arith.cmpf olt, %x, %a : f64
  return
}

// CHECK-LABEL: func.func @into_an_unknown_buffer(
// CHECK: %s = arith.addf
func.func @into_an_unknown_buffer(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %m = "other.buffer_of"(%s) : (f64) -> memref<f64>
  %x = memref.load %m[] : memref<f64>
  %is = arith.cmpf olt, %x, %a : f64
  return
}

// CHECK-LABEL: func.func @behind_a_pointer(
// CHECK: %s = arith.addf
func.func @behind_a_pointer(%a: f64, %b: f64, %c: f64, %m: memref<f64>, %box: memref<memref<f64>>) -> i1 {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  memref.store %s, %m[] : memref<f64>
  memref.store %m, %box[] : memref<memref<f64>>
  %is = func.call @any_below(%box) : (memref<memref<f64>>) -> i1
  return %is : i1
}

// CHECK-LABEL: func.func @padding(
// CHECK: %s = arith.addf
func.func @padding(%a: f64, %b: f64, %c: f64, %m: memref<?xf64>, %j: index) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %v = vector.transfer_read %m[%j], %s {in_bounds = [false]} : memref<?xf64>, vector<4xf64>
  %r = math.floor %v : vector<4xf64>
  return
}

// CHECK-LABEL: func.func @in_a_nested_terminator(
// CHECK: %s = arith.addf
func.func @in_a_nested_terminator(%a: f64, %b: f64, %c: f64) {
  %r = "other.forall"() ({
    %p = arith.mulf %a, %b : f64
    %s = arith.addf %p, %c : f64
    "other.in_parallel"() ({
      "other.insert"(%s) : (f64) -> ()
      "other.insert"(%b) : (f64) -> ()
    }) : () -> ()
  }) : () -> f64
  %is = arith.cmpf olt, %r, %a : f64
  return
}

// CHECK-LABEL: func.func @an_unknown_callee_decides(
// CHECK: %s = arith.addf
func.func @an_unknown_callee_decides(%a: f64, %b: f64, %c: f64) -> i1 {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %is = func.call @unknown(%s) : (f64) -> i1
  return %is : i1
}

// CHECK-LABEL: func.func @printed(
// CHECK: %s = math.fma
func.func @printed(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %count = func.call @printf(%s) : (f64) -> i32
  return
}

// CHECK-LABEL: func.func @given_away(
// CHECK-NOT: math.fma
func.func @given_away(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %count = func.call @print(%s) : (f64) -> i32
  %q = arith.mulf %b, %c : f64
  %t = arith.addf %q, %a : f64
  "other.sink"(%t) : (f64) -> ()
  return
}

// CHECK-LABEL: func.func @only_the_shape(
// CHECK: %s = math.fma
func.func @only_the_shape(%a: f64, %b: f64, %c: f64) {
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  %i0 = arith.constant 0 : index
  %t = "tensor.from_elements"(%s) : (f64) -> tensor<1xf64>
  %n = tensor.dim %t, %i0 : tensor<1xf64>
  return
}

// CHECK-LABEL: func.func @a_test_of_the_input(
// CHECK: %s = math.fma
func.func @a_test_of_the_input(%a: f64, %c: f64, %v: tensor<8xf64>) {
  %t = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%v : tensor<8xf64>) outs(%v : tensor<8xf64>) {
  ^bb0(%x: f64, %out: f64):
    %is = arith.cmpf olt, %x, %a : f64
    %y = arith.select %is, %x, %a : f64
    %p = arith.mulf %y, %a : f64
    %s = arith.addf %p, %c : f64
    linalg.yield %s : f64
  } -> tensor<8xf64>
  return
}

// LLVM would forward the store, and then fuse.
// CHECK-LABEL: func.func @flags_come_off(
// CHECK: %s = arith.addf %x, %c fastmath<nnan,ninf,nsz,arcp,afn> : f64
func.func @flags_come_off(%a: f64, %b: f64, %c: f64, %m: memref<f64>) {
  %p = arith.mulf %a, %b fastmath<fast> : f64
  memref.store %p, %m[] : memref<f64>
  %x = memref.load %m[] : memref<f64>
  %s = arith.addf %x, %c fastmath<fast> : f64
  %is = arith.cmpf olt, %s, %a : f64
  return
}

// Without the attribute, a second run would take the function for flagless, and fuse.
// CHECK-LABEL: func.func @the_last_flag_goes(
// CHECK-SAME: fp.had_flags
// CHECK: %s = arith.addf %a, %c : f64
// CHECK-NOT: math.fma
func.func @the_last_flag_goes(%a: f64, %b: f64, %c: f64) {
  %s = arith.addf %a, %c fastmath<contract> : f64
  %is = arith.cmpf olt, %s, %a : f64
  %p = arith.mulf %a, %b : f64
  %t = arith.addf %p, %c : f64
  return
}
