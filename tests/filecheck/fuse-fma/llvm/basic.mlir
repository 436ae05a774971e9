// REQUIRES: llvm
// RUN: fma-opt %s -p fuse-fma -o %t && filecheck %s < %t && mlir-opt-22 %t -o /dev/null
// RUN: fma-opt %s -p 'fuse-fma{assume=contract}' | filecheck %s --check-prefix=ASSUMED

// CHECK-LABEL: @add
// CHECK-NEXT: %r = llvm.intr.fma(%a, %b, %c) {fastmathFlags = #llvm.fastmath<contract>} :
// CHECK-NEXT: llvm.return %r
llvm.func @add(%a: f64, %b: f64, %c: f64) -> f64 {
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<fast>} : f64
  %r = llvm.fadd %c, %p {fastmathFlags = #llvm.fastmath<contract>} : f64
  llvm.return %r : f64
}

// CHECK-LABEL: @subtract
// CHECK-NEXT: %[[N:.*]] = llvm.fneg %a
// CHECK-NEXT: %r = llvm.intr.fma(%[[N]], %b, %c)
llvm.func @subtract(%a: f64, %b: f64, %c: f64) -> f64 {
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<contract>} : f64
  %r = llvm.fsub %c, %p {fastmathFlags = #llvm.fastmath<contract>} : f64
  llvm.return %r : f64
}

// CHECK-LABEL: @minus_into_a_constant
// CHECK-NEXT: %[[K:.*]] = llvm.mlir.constant(-3.0{{.*}} : f64) : f64
// CHECK-NEXT: %r = llvm.intr.fma(%a, %[[K]], %c)
llvm.func @minus_into_a_constant(%a: f64, %c: f64) -> f64 {
  %k = llvm.mlir.constant(3.0 : f64) : f64
  %p = llvm.fmul %a, %k {fastmathFlags = #llvm.fastmath<contract>} : f64
  %n = llvm.fneg %p : f64
  %r = llvm.fadd %n, %c {fastmathFlags = #llvm.fastmath<contract>} : f64
  llvm.return %r : f64
}

// CHECK-LABEL: @abs_and_swizzle
// CHECK-COUNT-2: llvm.intr.fabs
// CHECK-COUNT-2: llvm.shufflevector {{.*}} [1, 0]
// CHECK-NEXT: %r = llvm.intr.fma(
llvm.func @abs_and_swizzle(%a: vector<2xf32>, %b: vector<2xf32>) -> vector<2xf32> {
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<contract>} : vector<2xf32>
  %m = llvm.intr.fabs(%p) : (vector<2xf32>) -> vector<2xf32>
  %s = llvm.shufflevector %m, %m [1, 0] : vector<2xf32>
  %r = llvm.fadd %s, %a {fastmathFlags = #llvm.fastmath<contract>} : vector<2xf32>
  llvm.return %r : vector<2xf32>
}

// Here no flag means no, unless the user says otherwise.
// CHECK-LABEL: @flagless
// CHECK-NEXT: llvm.fmul
// CHECK-NEXT: llvm.fadd
// ASSUMED-LABEL: @flagless
// ASSUMED-NEXT: %r = llvm.intr.fma(%a, %b, %c) :
llvm.func @flagless(%a: f64, %b: f64, %c: f64) -> f64 {
  %p = llvm.fmul %a, %b : f64
  %r = llvm.fadd %p, %c : f64
  llvm.return %r : f64
}

// CHECK-LABEL: @one_sided
// CHECK-NEXT: llvm.fmul
// CHECK-NEXT: llvm.fadd %p, %c {fastmathFlags = #llvm.fastmath<contract>} :
llvm.func @one_sided(%a: f64, %b: f64, %c: f64) -> f64 {
  %p = llvm.fmul %a, %b : f64
  %r = llvm.fadd %p, %c {fastmathFlags = #llvm.fastmath<contract>} : f64
  llvm.return %r : f64
}

// CHECK-LABEL: @stored
// CHECK-NEXT: llvm.fmul
// CHECK-NEXT: llvm.fadd
llvm.func @stored(%a: f64, %b: f64, %c: f64, %m: !llvm.ptr) -> f64 {
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<contract>} : f64
  %r = llvm.fadd %p, %c {fastmathFlags = #llvm.fastmath<contract>} : f64
  llvm.store %p, %m : f64, !llvm.ptr
  llvm.return %r : f64
}

// CHECK-LABEL: @widened
// CHECK-NEXT: llvm.fmul
// CHECK-NEXT: llvm.fpext
// CHECK-NEXT: llvm.fadd
llvm.func @widened(%a: f32, %c: f64) -> f64 {
  %p = llvm.fmul %a, %a {fastmathFlags = #llvm.fastmath<contract>} : f32
  %w = llvm.fpext %p : f32 to f64
  %r = llvm.fadd %w, %c {fastmathFlags = #llvm.fastmath<contract>} : f64
  llvm.return %r : f64
}

// CHECK-LABEL: @hoisted
// CHECK-NEXT: %p = llvm.fmul
// CHECK: %r = llvm.fadd %s, %p
llvm.func @hoisted(%a: f64, %b: f64, %c: f64, %t: i1) -> f64 {
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<contract>} : f64
  llvm.br ^loop(%c : f64)
^loop(%s: f64):
  %r = llvm.fadd %s, %p {fastmathFlags = #llvm.fastmath<contract>} : f64
  llvm.cond_br %t, ^loop(%r : f64), ^end
^end:
  llvm.return %r : f64
}

// The guard holds in LLVM too, since the subtract loses its flag.
// CHECK-LABEL: @guarded
// CHECK: %s = llvm.fsub %p, %q : f64
llvm.func @guarded(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<contract>} : f64
  %q = llvm.fmul %c, %d {fastmathFlags = #llvm.fastmath<contract>} : f64
  %s = llvm.fsub %p, %q {fastmathFlags = #llvm.fastmath<contract>} : f64
  %r = llvm.intr.sqrt(%s) : (f64) -> f64
  llvm.return %r : f64
}

// CHECK-LABEL: @abs_before_the_root
// CHECK: %s = llvm.intr.fma(
llvm.func @abs_before_the_root(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<contract>} : f64
  %q = llvm.fmul %c, %d {fastmathFlags = #llvm.fastmath<contract>} : f64
  %s = llvm.fsub %p, %q {fastmathFlags = #llvm.fastmath<contract>} : f64
  %m = llvm.intr.fabs(%s) : (f64) -> f64
  %r = llvm.intr.sqrt(%m) : (f64) -> f64
  llvm.return %r : f64
}

// As Clang writes it at -O0, with the C library's root.
// CHECK-LABEL: @guarded_through_a_local
// CHECK: %s = llvm.fsub %p, %q : f64
llvm.func @guarded_through_a_local(%a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %m = llvm.alloca %one x f64 : (i32) -> !llvm.ptr
  %p = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<contract>} : f64
  %q = llvm.fmul %c, %d {fastmathFlags = #llvm.fastmath<contract>} : f64
  %s = llvm.fsub %p, %q {fastmathFlags = #llvm.fastmath<contract>} : f64
  llvm.store %s, %m : f64, !llvm.ptr
  %x = llvm.load %m : !llvm.ptr -> f64
  %r = llvm.call @sqrt(%x) : (f64) -> f64
  llvm.return %r : f64
}
llvm.func @sqrt(f64) -> f64
