// RUN: fma-opt %s -p fuse-fma | filecheck %s

// CHECK-LABEL: @minus_as_subtraction(
// CHECK-NEXT: %z = arith.constant 0.0 : f32
// CHECK-NEXT: %p = arith.mulf %a, %a : f32
// CHECK-NEXT: %q = arith.mulf %b, %b : f32
// CHECK-NEXT: %n = arith.subf %z, %q : f32
// CHECK-NEXT: %d = arith.addf %p, %n : f32
// CHECK-NEXT: %r = math.sqrt %d : f32
// CHECK-NEXT: return %r : f32
func.func @minus_as_subtraction(%a: f32, %b: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  %p = arith.mulf %a, %a : f32
  %q = arith.mulf %b, %b : f32
  %n = arith.subf %z, %q : f32
  %d = arith.addf %p, %n : f32
  %r = math.sqrt %d : f32
  return %r : f32
}

// CHECK-LABEL: @already_fused_minus(
// CHECK-NEXT: %z = arith.constant 0.0 : f32
// CHECK-NEXT: %m = arith.negf %b : f32
// CHECK-NEXT: %p = arith.mulf %a, %a : f32
// CHECK-NEXT: %n = math.fma %m, %b, %z : f32
// CHECK-NEXT: %d = arith.addf %p, %n : f32
// CHECK-NEXT: %r = math.sqrt %d : f32
// CHECK-NEXT: return %r : f32
func.func @already_fused_minus(%a: f32, %b: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  %m = arith.negf %b : f32
  %p = arith.mulf %a, %a : f32
  %n = math.fma %m, %b, %z : f32
  %d = arith.addf %p, %n : f32
  %r = math.sqrt %d : f32
  return %r : f32
}

// CHECK-LABEL: @upper_clamp(
// CHECK-NEXT: %p = arith.mulf %a, %a : f32
// CHECK-NEXT: %q = arith.mulf %b, %b : f32
// CHECK-NEXT: %d = arith.subf %p, %q : f32
// CHECK-NEXT: %m = arith.minimumf %d, %c : f32
// CHECK-NEXT: %r = math.sqrt %m : f32
// CHECK-NEXT: return %r : f32
func.func @upper_clamp(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %a : f32
  %q = arith.mulf %b, %b : f32
  %d = arith.subf %p, %q : f32
  %m = arith.minimumf %d, %c : f32
  %r = math.sqrt %m : f32
  return %r : f32
}

// CHECK-LABEL: @parenthesised(
// CHECK-NEXT: %p = arith.mulf %a, %b : f32
// CHECK-NEXT: %q = arith.mulf %b, %a : f32
// CHECK-NEXT: %f = "hlfir.no_reassoc"(%q) : (f32) -> f32
// CHECK-NEXT: %r = arith.subf %p, %f : f32
// CHECK-NEXT: return %r : f32
func.func @parenthesised(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %q = arith.mulf %b, %a : f32
  %f = "hlfir.no_reassoc"(%q) : (f32) -> f32
  %r = arith.subf %p, %f : f32
  return %r : f32
}

// CHECK-LABEL: @masked_maximum(
// CHECK-NEXT: %m = arith.maximumf %x, %y : f32
// CHECK-NEXT: %safe = arith.select %masked, %y, %m : f32
// CHECK-NEXT: %p = arith.mulf %x, %s : f32
// CHECK-NEXT: %q = arith.mulf %safe, %s : f32
// CHECK-NEXT: %r = arith.subf %p, %q : f32
// CHECK-NEXT: return %r : f32
func.func @masked_maximum(%x: f32, %y: f32, %s: f32, %masked: i1) -> f32 {
  %m = arith.maximumf %x, %y : f32
  %safe = arith.select %masked, %y, %m : f32
  %p = arith.mulf %x, %s : f32
  %q = arith.mulf %safe, %s : f32
  %r = arith.subf %p, %q : f32
  return %r : f32
}

// CHECK-LABEL: @maximum_across_a_branch(
// CHECK-NEXT: %p = arith.mulf %x, %s : f32
// CHECK-NEXT: %m = arith.maximumf %p, %y : f32
// CHECK-NEXT: cf.br ^next(%m : f32)
// CHECK-NEXT: ^next(%n: f32):
// CHECK-NEXT: %q = arith.mulf %x, %s : f32
// CHECK-NEXT: %r = arith.subf %q, %n : f32
// CHECK-NEXT: return %r : f32
func.func @maximum_across_a_branch(%x: f32, %y: f32, %s: f32) -> f32 {
  %p = arith.mulf %x, %s : f32
  %m = arith.maximumf %p, %y : f32
  cf.br ^next(%m : f32)
^next(%n: f32):
  %q = arith.mulf %x, %s : f32
  %r = arith.subf %q, %n : f32
  return %r : f32
}

// CHECK-LABEL: @root_after_a_yield(
// CHECK-NEXT: %d = scf.if %t -> (f32) {
// CHECK-NEXT:   %p = arith.mulf %a, %a : f32
// CHECK-NEXT:   %q = arith.mulf %b, %b : f32
// CHECK-NEXT:   %e = arith.subf %p, %q : f32
// CHECK-NEXT:   scf.yield %e : f32
// CHECK-NEXT: } else {
// CHECK-NEXT:   scf.yield %a : f32
// CHECK-NEXT: }
// CHECK-NEXT: %r = math.sqrt %d : f32
// CHECK-NEXT: return %r : f32
func.func @root_after_a_yield(%a: f32, %b: f32, %t: i1) -> f32 {
  %d = scf.if %t -> (f32) {
    %p = arith.mulf %a, %a : f32
    %q = arith.mulf %b, %b : f32
    %e = arith.subf %p, %q : f32
    scf.yield %e : f32
  } else {
    scf.yield %a : f32
  }
  %r = math.sqrt %d : f32
  return %r : f32
}
