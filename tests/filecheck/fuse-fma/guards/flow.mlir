// RUN: fma-opt %s -p fuse-fma | filecheck %s
// RUN: fma-opt %s -p 'fuse-fma{guard=off}' | filecheck %s --check-prefix=OFF

// Each difference is guarded only if it reaches the root.
// OFF-NOT: arith.subf %p, %q

// CHECK-LABEL: func.func @through_a_local(
// CHECK: %s = arith.subf %p, %q
func.func @through_a_local(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %m = memref.alloca() : memref<f64>
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.subf %p, %q : f64
  memref.store %s, %m[] : memref<f64>
  %x = memref.load %m[] : memref<f64>
  %r = math.sqrt %x : f64
  return %r : f64
}

// CHECK-LABEL: func.func @overwritten(
// CHECK: %s = math.fma
func.func @overwritten(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %m = memref.alloca() : memref<f64>
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.subf %p, %q : f64
  memref.store %s, %m[] : memref<f64>
  memref.store %a, %m[] : memref<f64>
  %x = memref.load %m[] : memref<f64>
  %r = math.sqrt %x : f64
  return %r : f64
}

// CHECK-LABEL: func.func @another_local(
// CHECK: %s = math.fma
func.func @another_local(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %m = memref.alloca() : memref<f64>
  %other = memref.alloca() : memref<f64>
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.subf %p, %q : f64
  memref.store %a, %m[] : memref<f64>
  memref.store %s, %other[] : memref<f64>
  %x = memref.load %m[] : memref<f64>
  %r = math.sqrt %x : f64
  return %r : f64
}

// CHECK-LABEL: func.func @perhaps_overwritten(
// CHECK: %s = arith.subf %p, %q
func.func @perhaps_overwritten(%a: f64, %b: f64, %c: f64, %d: f64, %t: i1) -> f64 {
  %m = memref.alloca() : memref<f64>
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.subf %p, %q : f64
  memref.store %s, %m[] : memref<f64>
  scf.if %t {
    memref.store %a, %m[] : memref<f64>
  }
  %x = memref.load %m[] : memref<f64>
  %r = math.sqrt %x : f64
  return %r : f64
}

// The loop swaps its two values.
// CHECK-LABEL: func.func @round_a_while(
// CHECK: %s = arith.subf %p, %q
func.func @round_a_while(%a: f64, %b: f64, %c: f64, %d: f64, %t: i1) -> f64 {
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.subf %p, %q : f64
  %w:2 = scf.while (%x = %s, %y = %a) : (f64, f64) -> (f64, f64) {
    scf.condition(%t) %x, %y : f64, f64
  } do {
  ^body(%u: f64, %v: f64):
    scf.yield %v, %u : f64, f64
  }
  %r = math.sqrt %w#1 : f64
  return %r : f64
}

// CHECK-LABEL: func.func @beside_in_a_while(
// CHECK: %s = math.fma
func.func @beside_in_a_while(%a: f64, %b: f64, %c: f64, %d: f64, %t: i1) -> f64 {
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.subf %p, %q : f64
  %w:2 = scf.while (%x = %s, %y = %a) : (f64, f64) -> (f64, f64) {
    scf.condition(%t) %x, %y : f64, f64
  } do {
  ^body(%u: f64, %v: f64):
    scf.yield %u, %v : f64, f64
  }
  %r = math.sqrt %w#1 : f64
  return %r : f64
}

// CHECK-LABEL: func.func @block_argument(
// CHECK: %s = arith.subf %p, %q
func.func @block_argument(%a: f64, %b: f64, %c: f64, %d: f64, %t: i1) -> f64 {
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.subf %p, %q : f64
  cf.cond_br %t, ^next(%a, %b : f64, f64), ^next(%s, %b : f64, f64)
^next(%x: f64, %y: f64):
  %r = math.sqrt %x : f64
  return %r : f64
}

// CHECK-LABEL: func.func @other_block_argument(
// CHECK: %s = math.fma
func.func @other_block_argument(%a: f64, %b: f64, %c: f64, %d: f64, %t: i1) -> f64 {
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.subf %p, %q : f64
  cf.cond_br %t, ^next(%a, %b : f64, f64), ^next(%s, %b : f64, f64)
^next(%x: f64, %y: f64):
  %r = math.sqrt %y : f64
  return %r : f64
}

func.func private @root_of_first(%x: f64, %y: f64) -> f64 {
  %r = math.sqrt %x : f64
  return %r : f64
}
func.func private @external(f64) -> f64

// CHECK-LABEL: func.func @into_a_call(
// CHECK: %s = arith.subf %p, %q
func.func @into_a_call(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.subf %p, %q : f64
  %r = func.call @root_of_first(%s, %a) : (f64, f64) -> f64
  return %r : f64
}

// CHECK-LABEL: func.func @other_parameter(
// CHECK: %s = math.fma
func.func @other_parameter(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.subf %p, %q : f64
  %r = func.call @root_of_first(%a, %s) : (f64, f64) -> f64
  return %r : f64
}

// CHECK-LABEL: func.func @unknown_callee(
// CHECK: %s = math.fma
func.func @unknown_callee(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.subf %p, %q : f64
  %x = func.call @external(%s) : (f64) -> f64
  %r = math.sqrt %x : f64
  return %r : f64
}

// CHECK-LABEL: func.func @returned(
// CHECK: %s = arith.subf %p, %q
func.func @returned(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.subf %p, %q : f64
  return %s : f64
}

// CHECK-LABEL: func.func @returned_to_no_root(
// CHECK: %s = math.fma
func.func @returned_to_no_root(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %p = arith.mulf %a, %b : f64
  %q = arith.mulf %c, %d : f64
  %s = arith.subf %p, %q : f64
  return %s : f64
}

func.func @caller(%a: f64, %b: f64, %c: f64, %d: f64) -> (f64, f64) {
  %x = func.call @returned(%a, %b, %c, %d) : (f64, f64, f64, f64) -> f64
  %y = func.call @returned_to_no_root(%a, %b, %c, %d) : (f64, f64, f64, f64) -> f64
  %r = math.sqrt %x : f64
  return %r, %y : f64, f64
}

// The last iteration's p + c leaves the loop as the header's argument, and meets p again.
// CHECK-LABEL: func.func @cancels_after_a_loop(
// CHECK: %s = arith.addf %p, %c
// CHECK: %r = arith.subf %x, %q
func.func @cancels_after_a_loop(%a: f64, %b: f64, %c: f64, %t: i1) -> f64 {
  cf.br ^header(%c : f64)
^header(%x: f64):
  cf.cond_br %t, ^body, ^end
^body:
  %p = arith.mulf %a, %b : f64
  %s = arith.addf %p, %c : f64
  cf.br ^header(%s : f64)
^end:
  %q = arith.mulf %a, %b : f64
  %r = arith.subf %x, %q : f64
  return %r : f64
}

// CHECK-LABEL: func.func @cancels_after_a_while(
// CHECK: %s = arith.addf %p, %c
// CHECK: %r = arith.subf %w, %q
func.func @cancels_after_a_while(%a: f64, %b: f64, %c: f64, %t: i1) -> f64 {
  %w = scf.while (%x = %c) : (f64) -> f64 {
    scf.condition(%t) %x : f64
  } do {
  ^body(%y: f64):
    %p = arith.mulf %a, %b : f64
    %s = arith.addf %p, %c : f64
    scf.yield %s : f64
  }
  %q = arith.mulf %a, %b : f64
  %r = arith.subf %w, %q : f64
  return %r : f64
}

// Inside the loop, the argument holds an earlier iteration's product, which is another number.
// CHECK-LABEL: func.func @meets_an_earlier_iteration(
// CHECK: %s = math.fma
// CHECK: %r = math.fma
func.func @meets_an_earlier_iteration(%a: f64, %b: f64, %c: f64, %t: i1) -> f64 {
  cf.br ^loop(%c, %a : f64, f64)
^loop(%x: f64, %y: f64):
  %p = arith.mulf %y, %b : f64
  %s = arith.addf %p, %c : f64
  %r = arith.subf %x, %p : f64
  cf.cond_br %t, ^loop(%s, %r : f64, f64), ^end
^end:
  return %r : f64
}
