// RUN: fma-opt %s -p protect-fma | filecheck %s
// RUN: fma-opt %s -p protect-fma,protect-fma,lower-fma 2>%t | filecheck %s && test ! -s %t
// RUN: fma-opt %s -p 'protect-fma{guard=off}' | filecheck %s --check-prefix=OFF
// RUN: fma-opt %s -p fuse-fma,lower-fma --remarks -o /dev/null 2>&1 | filecheck %s --check-prefix=WHY
!t = tensor<4xf32>
!s = tensor<f32>
!i = tensor<4xi32>

// WHY-DAG: warning: only protect-fma can keep StableHLO from fusing here; guard maximum
// WHY-DAG: warning: StableHLO's compilers fuse here in spite of fma.precise; run protect-fma first
// WHY-DAG: StableHLO has no FMA op, so here only protect-fma works [dialect]

// XLA makes a product of the quotient.
// CHECK-LABEL: @softmax
// CHECK: "stablehlo.compare"(%p, %p) <{comparison_direction = #stablehlo<comparison_direction EQ>}>
// CHECK-NEXT: [[HELD:%.*]] = "stablehlo.select"({{.*}}, %p,
// CHECK-NEXT: %d = "stablehlo.subtract"([[HELD]], %all)
// OFF: %d = "stablehlo.subtract"(%p, %all)
func.func @softmax(%x: !t, %t: !t, %low: !s) -> !t {
  %p = "stablehlo.divide"(%x, %t) : (!t, !t) -> !t
  %max = "stablehlo.reduce"(%p, %low) <{dimensions = array<i64: 0>}> ({
  ^bb0(%a: !s, %b: !s):
    %m = "stablehlo.maximum"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%m) : (!s) -> ()
  }) : (!t, !s) -> !s
  %all = "stablehlo.broadcast_in_dim"(%max) <{broadcast_dimensions = array<i64>}> : (!s) -> !t
  %d = "stablehlo.subtract"(%p, %all) : (!t, !t) -> !t
  return %d : !t
}

// CHECK-LABEL: @harmless
// CHECK-NOT: select
func.func @harmless(%x: !t, %n: !i) -> (!t, !i) {
  %p = "stablehlo.multiply"(%x, %x) : (!t, !t) -> !t
  %r = "stablehlo.add"(%p, %x) : (!t, !t) -> !t
  %q = "stablehlo.multiply"(%n, %n) : (!i, !i) -> !i
  %s = "stablehlo.subtract"(%q, %q) {fma.precise} : (!i, !i) -> !i
  return %r, %s : !t, !i
}

// The barrier goes before the sum, and not into its body.
// CHECK-LABEL: @precise_sum
// CHECK: [[HELD:%.*]] = "stablehlo.select"
// CHECK-NEXT: "stablehlo.reduce"([[HELD]], %zero)
// CHECK-NOT: select
// OFF: "stablehlo.select"
func.func @precise_sum(%x: !t, %zero: !s) -> !s attributes {fma.precise} {
  %p = "chlo.square"(%x) : (!t) -> !t
  %sum = "stablehlo.reduce"(%p, %zero) <{dimensions = array<i64: 0>}> ({
  ^bb0(%a: !s, %b: !s):
    %m = "stablehlo.add"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%m) : (!s) -> ()
  }) : (!t, !s) -> !s
  return %sum : !s
}

// CHECK-LABEL: @in_arith
// CHECK: [[NAN:%.*]] = arith.constant 0x7{{[fF][cC]}}00000 : f32
// CHECK-NEXT: [[IS_NUMBER:%.*]] = arith.cmpf oeq, %p, %p : f32
// CHECK-NEXT: arith.select [[IS_NUMBER]], %p, [[NAN]] : f32
// CHECK: %open = arith.addf %q, %b
// CHECK: "arith.select"({{.*}}, %kept,
func.func @in_arith(%a: f32, %b: f32, %v: vector<2xf64>) -> (f32, f32, vector<2xf64>) {
  %p = arith.mulf %a, %a : f32
  %f = fma.fence %p : f32
  %fenced = arith.addf %f, %b : f32
  %q = arith.mulf %a, %b : f32
  %open = arith.addf %q, %b : f32
  %kept = arith.mulf %v, %v {fma.precise} : vector<2xf64>
  %r = arith.addf %kept, %v : vector<2xf64>
  return %fenced, %open, %r : f32, f32, vector<2xf64>
}
