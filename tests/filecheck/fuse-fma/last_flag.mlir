// A function gains fp.had_flags when it loses its last flag, in whichever way, and only then.
// RUN: fma-opt %s -p fuse-fma | filecheck %s --check-prefix=FUSE
// RUN: fma-opt %s -p fuse-rsqrt | filecheck %s --check-prefix=ROOT
// RUN: fma-opt %s -p 'reassociate-fma{assume=fast}' | filecheck %s --check-prefix=REGROUP
// RUN: fma-opt %s -p unfuse-fma | filecheck %s --check-prefix=UNFUSE
// RUN: fma-opt %s -p lower-fma,fuse-fma | filecheck %s --check-prefix=LOWER
// RUN: fma-opt %s -p convert-fma-to-vector | filecheck %s --check-prefix=VECTOR
// RUN: fma-opt %s -p 'fuse-fma{assume=contract}' | filecheck %s --check-prefix=ASSUME
// RUN: fma-opt %s -p 'unfuse-fma{assume=contract}' | filecheck %s --check-prefix=SPLIT
// RUN: fma-check %s -p fuse-fma | filecheck %s --check-prefix=SAME

// FUSE: @guarded({{.*}} attributes {fp.had_flags} {
// FUSE-NOT: fastmath
// FUSE: return
// The checker does not take the attribute for a change.
// SAME: changed: 2 {{ *}}not checked: 0
func.func @guarded(%a: f32, %b: f32) -> i32 {
  %p = arith.mulf %a, %b : f32
  %s = arith.addf %p, %b fastmath<contract> : f32
  %i = arith.fptosi %s : f32 to i32
  return %i : i32
}

// FUSE: @multiply_keeps_its_flag(%a: f32, %b: f32) -> i32 {
func.func @multiply_keeps_its_flag(%a: f32, %b: f32) -> i32 {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %s = arith.addf %p, %b fastmath<contract> : f32
  %i = arith.fptosi %s : f32 to i32
  return %i : i32
}

// FUSE: @new_op_has_the_flag(%a: f32, %b: f32) -> f32 {
// FUSE-NEXT: math.fma
func.func @new_op_has_the_flag(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %s = arith.addf %p, %b fastmath<contract> : f32
  return %s : f32
}

// FUSE: @always_flagless(%a: f32, %b: f32) -> f32 {
// FUSE-NEXT: math.fma
func.func @always_flagless(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %b : f32
  %s = arith.addf %p, %b : f32
  return %s : f32
}

// ASSUME: @no_flag_in_common({{.*}} attributes {fp.had_flags} {
// ASSUME-NEXT: math.fma %a, %b, %b : f32
func.func @no_flag_in_common(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<nnan> : f32
  %s = arith.addf %p, %b : f32
  return %s : f32
}

// ROOT: @precise_divide({{.*}} attributes {fp.had_flags} {
// ROOT-NOT: fastmath
// ROOT: return
func.func @precise_divide(%a: f32, %b: f32) -> f32 {
  %root = math.sqrt %a : f32
  %q = arith.divf %b, %root fastmath<contract,arcp> {fma.precise} : f32
  return %q : f32
}

// REGROUP: @sum({{.*}} attributes {fp.had_flags} {
// REGROUP-NEXT: math.fma
func.func @sum(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<nnan> : f32
  %q = arith.mulf %c, %d : f32
  %s = arith.addf %p, %q : f32
  %r = arith.addf %s, %e : f32
  return %r : f32
}

// UNFUSE: @split(%a: f32, %b: f32) -> f32 {
// SPLIT: @split({{.*}} attributes {fp.had_flags} {
// SPLIT-NEXT: arith.mulf %a, %b : f32
func.func @split(%a: f32, %b: f32) -> f32 {
  %r = math.fma %a, %b, %b fastmath<nnan> : f32
  return %r : f32
}

// LOWER: @fenced({{.*}} attributes {fp.had_flags} {
// LOWER-NOT: math.fma
// LOWER: return
func.func @fenced(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %f = fma.fence %p : f32
  %s = arith.addf %f, %b fastmath<contract> : f32
  return %s : f32
}

// VECTOR: @on_vectors({{.*}} attributes {fp.had_flags} {
func.func @on_vectors(%a: vector<4xf32>, %b: vector<4xf32>) -> vector<4xf32> {
  %f = math.fma %a, %b, %b fastmath<contract> : vector<4xf32>
  %p = arith.mulf %f, %b : vector<4xf32>
  %s = arith.addf %p, %a : vector<4xf32>
  return %s : vector<4xf32>
}

// In the llvm dialect, auto gives nothing anyway.
// FUSE: @in_llvm(%a: f32, %b: f32) -> i32 {
// FUSE: llvm.fadd %p, %b : f32
func.func @in_llvm(%a: f32, %b: f32) -> i32 {
  %p = llvm.fmul %a, %b : f32
  %s = llvm.fadd %p, %b {fastmathFlags = #llvm.fastmath<contract>} : f32
  %i = arith.fptosi %s : f32 to i32
  return %i : i32
}

// LOWER: @lowered_since(%a: f32, %b: f32) -> f32 {
func.func @lowered_since(%a: f32, %b: f32) -> f32 attributes {fp.had_flags} {
  %p = llvm.fmul %a, %b : f32
  return %p : f32
}

// FUSE: @marked(
// FUSE-NEXT: arith.mulf
// ASSUME: @marked(
// ASSUME-NEXT: math.fma
func.func @marked(%a: f32, %b: f32) -> f32 attributes {fp.had_flags} {
  %p = arith.mulf %a, %b : f32
  %s = arith.addf %p, %b : f32
  return %s : f32
}
