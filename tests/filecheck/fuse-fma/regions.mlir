// RUN: fma-opt %s -p fuse-fma | filecheck %s

// CHECK-LABEL: @into_branches(
// CHECK-NEXT: %neg = arith.negf %a : f32
// CHECK-NEXT: %r = scf.if %t -> (f32) {
// CHECK-NEXT:   %x = math.fma %neg, %b, %c : f32
// CHECK-NEXT:   scf.yield %x : f32
// CHECK-NEXT: } else {
// CHECK-NEXT:   %x = math.fma %neg, %b, %b : f32
// CHECK-NEXT:   scf.yield %x : f32
// CHECK-NEXT: }
// CHECK-NEXT: return %r : f32
func.func @into_branches(%a: f32, %b: f32, %c: f32, %t: i1) -> f32 {
  %p = arith.mulf %a, %b : f32
  %r = scf.if %t -> (f32) {
    %x = arith.subf %c, %p : f32
    scf.yield %x : f32
  } else {
    %x = arith.subf %b, %p : f32
    scf.yield %x : f32
  }
  return %r : f32
}

// The factor that the loop does not change takes the minus, outside the loop.
// CHECK-LABEL: @inside_a_loop(
// CHECK-NEXT: %neg = arith.negf %a : f32
// CHECK-NEXT: %r = affine.for
// CHECK-NEXT:   %x = math.fma %s, %neg, %c : f32
// CHECK-NEXT:   affine.yield %x : f32
// CHECK-NEXT: }
// CHECK-NEXT: return %r : f32
func.func @inside_a_loop(%a: f32, %c: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%s = %c) -> (f32) {
    %p = arith.mulf %s, %a : f32
    %x = arith.subf %c, %p : f32
    affine.yield %x : f32
  }
  return %r : f32
}

// CHECK-LABEL: @into_unknown_region(
// CHECK-NEXT: %p = arith.mulf %a, %a : f32
// CHECK-NEXT: "some.region"() ({
// CHECK-NEXT:   %x = arith.addf %p, %c : f32
// CHECK-NEXT:   %y = math.fma %x, %x, %c : f32
// CHECK-NEXT:   "some.end"(%y) : (f32) -> ()
// CHECK-NEXT: }) : () -> ()
// CHECK-NEXT: return
func.func @into_unknown_region(%a: f32, %c: f32) {
  %p = arith.mulf %a, %a : f32
  "some.region"() ({
    %x = arith.addf %p, %c : f32
    %q = arith.mulf %x, %x : f32
    %y = arith.addf %q, %c : f32
    "some.end"(%y) : (f32) -> ()
  }) : () -> ()
  return
}

// %p is outside the outer cycle and %q outside the inner one. %u may sink out of its cycle.
// CHECK-LABEL: @branch_cycles(
// CHECK-NEXT: %p = arith.mulf %a, %a : f32
// CHECK-NEXT: cf.br ^outer
// CHECK-NEXT: ^outer:
// CHECK-NEXT: %x = arith.addf %p, %a : f32
// CHECK-NEXT: %q = arith.mulf %x, %a : f32
// CHECK-NEXT: cf.br ^inner
// CHECK-NEXT: ^inner:
// CHECK-NEXT: %y = arith.addf %q, %a : f32
// CHECK-NEXT: cf.cond_br %t, ^inner, ^latch
// CHECK-NEXT: ^latch:
// CHECK-NEXT: %z = math.fma %y, %a, %a : f32
// CHECK-NEXT: cf.cond_br %t, ^outer, ^done
// CHECK-NEXT: ^done:
// CHECK-NEXT: return %z : f32
func.func @branch_cycles(%a: f32, %t: i1) -> f32 {
  %p = arith.mulf %a, %a : f32
  cf.br ^outer
^outer:
  %x = arith.addf %p, %a : f32
  %q = arith.mulf %x, %a : f32
  cf.br ^inner
^inner:
  %y = arith.addf %q, %a : f32
  %u = arith.mulf %y, %a : f32
  cf.cond_br %t, ^inner, ^latch
^latch:
  %z = arith.addf %u, %a : f32
  cf.cond_br %t, ^outer, ^done
^done:
  return %z : f32
}
