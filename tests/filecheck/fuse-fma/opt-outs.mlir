// RUN: fma-opt %s -p 'fuse-fma{assume=fast}' | filecheck %s

// Each refusal takes `contract` and `reassoc` off the add, so that LLVM obeys it too.
// CHECK-LABEL: @precise_multiply(
// CHECK-NEXT: %p = arith.mulf %a, %b fastmath<fast> {fma.precise} : f32
// CHECK-NEXT: %r = arith.addf %p, %c fastmath<nnan,ninf,nsz,arcp,afn> : f32
// CHECK-NEXT: return %r : f32
func.func @precise_multiply(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<fast> {fma.precise} : f32
  %r = arith.addf %p, %c fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: @precise_add(
// CHECK-NEXT: %p = arith.mulf %a, %b fastmath<contract> : f32
// CHECK-NEXT: %r = arith.addf %p, %c {fma.precise} : f32
// CHECK-NEXT: return %r : f32
func.func @precise_add(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %r = arith.addf %p, %c fastmath<contract> {fma.precise} : f32
  return %r : f32
}

// CHECK-LABEL: @fenced(
// CHECK-NEXT: %p = arith.mulf %a, %b fastmath<contract> : f32
// CHECK-NEXT: %f = fma.fence %p : f32
// CHECK-NEXT: %r = arith.addf %f, %c : f32
// CHECK-NEXT: return %r : f32
func.func @fenced(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %f = fma.fence %p : f32
  %r = arith.addf %f, %c fastmath<contract> : f32
  return %r : f32
}

// CHECK-LABEL: @fenced_addend(
// CHECK-NEXT: %f = fma.fence %c : f32
// CHECK-NEXT: %r = math.fma %a, %b, %f : f32
// CHECK-NEXT: return %r : f32
func.func @fenced_addend(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %f = fma.fence %c : f32
  %r = arith.addf %p, %f : f32
  return %r : f32
}

// CHECK-LABEL: @fenced_rival(
// CHECK-NEXT: %p = arith.mulf %a, %b : f32
// CHECK-NEXT: %f = fma.fence %p : f32
// CHECK-NEXT: %r = math.fma %b, %c, %f : f32
// CHECK-NEXT: return %r : f32
func.func @fenced_rival(%a: f32, %b: f32, %c: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %f = fma.fence %p : f32
  %q = arith.mulf %b, %c : f32
  %r = arith.addf %f, %q : f32
  return %r : f32
}

// CHECK-LABEL: @precise_function(
// CHECK-NEXT: %p = arith.mulf %a, %b : f32
// CHECK-NEXT: %r = arith.addf %p, %a : f32
// CHECK-NEXT: return %r : f32
func.func @precise_function(%a: f32, %b: f32) -> f32 attributes {fma.precise} {
  %p = arith.mulf %a, %b : f32
  %r = arith.addf %p, %a : f32
  return %r : f32
}

// CHECK-LABEL: @rounding_property(
// CHECK-NEXT: %p = "arith.mulf"(%a, %b) <{roundingmode = 1 : i32}> : (f32, f32) -> f32
// CHECK-NEXT: %r = arith.addf %p, %a : f32
// CHECK-NEXT: return %r : f32
func.func @rounding_property(%a: f32, %b: f32) -> f32 {
  %p = "arith.mulf"(%a, %b) <{roundingmode = 1 : i32}> : (f32, f32) -> f32
  %r = arith.addf %p, %a : f32
  return %r : f32
}
