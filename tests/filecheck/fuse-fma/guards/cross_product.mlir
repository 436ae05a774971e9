// RUN: fma-opt %s -p 'fuse-fma{guard=products}' | filecheck %s

// det(u,u) is 0 and det(u,v) is -det(v,u) only while unfused. @det_add spells the subtraction as
// an addf of a negated factor. guard=products leaves both alone.
// VALUES @det(0.1, 0.7, 0.1, 0.7): unfused=[0.0] fused=[-4.470348535789981e-10]
// VALUES @det_add(0.1, 0.7, 0.1, 0.7): unfused=[0.0] fused=[-4.470348535789981e-10]

// CHECK-LABEL: @det(
// CHECK-NEXT: %p = arith.mulf %ux, %vy fastmath<contract> : f32
// CHECK-NEXT: %q = arith.mulf %uy, %vx fastmath<contract> : f32
// CHECK-NEXT: %d = arith.subf %p, %q : f32
// CHECK-NEXT: return %d : f32
func.func @det(%ux: f32, %uy: f32, %vx: f32, %vy: f32) -> f32 {
  %p = arith.mulf %ux, %vy fastmath<contract> : f32
  %q = arith.mulf %uy, %vx fastmath<contract> : f32
  %d = arith.subf %p, %q fastmath<contract> : f32
  return %d : f32
}

// CHECK-LABEL: @det_add(
// CHECK-NEXT: %n = arith.negf %uy fastmath<contract> : f32
// CHECK-NEXT: %p = arith.mulf %ux, %vy fastmath<contract> : f32
// CHECK-NEXT: %q = arith.mulf %n, %vx fastmath<contract> : f32
// CHECK-NEXT: %d = arith.addf %p, %q : f32
// CHECK-NEXT: return %d : f32
func.func @det_add(%ux: f32, %uy: f32, %vx: f32, %vy: f32) -> f32 {
  %n = arith.negf %uy fastmath<contract> : f32
  %p = arith.mulf %ux, %vy fastmath<contract> : f32
  %q = arith.mulf %n, %vx fastmath<contract> : f32
  %d = arith.addf %p, %q fastmath<contract> : f32
  return %d : f32
}
