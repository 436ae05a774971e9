// REQUIRES: spirv
// A new op gets only the decorations that all the ops which it replaces have.
// RUN: fma-opt %s -p 'reassociate-fma{assume=fast},fuse-fma,fuse-rsqrt{assume=fast}' -o %t.mlir
// RUN: filecheck %s < %t.mlir && bash %S/validate.sh < %t.mlir

spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader, Linkage], []> {
  // CHECK-LABEL: @relaxed_multiply(
  // CHECK-NEXT: spirv.GL.Fma %arg0, %arg1, %arg2 : f32
  spirv.func @relaxed_multiply(%light: f32, %albedo: f32, %sum: f32) -> f32 "None" {
    %lit = spirv.FMul %light, %albedo {relaxed_precision} : f32
    %total = spirv.FAdd %sum, %lit : f32
    spirv.ReturnValue %total : f32
  }

  // CHECK-LABEL: @relaxed_add(
  // CHECK-NEXT: spirv.GL.Fma %arg0, %arg1, %arg2 : f32
  spirv.func @relaxed_add(%light: f32, %albedo: f32, %sum: f32) -> f32 "None" {
    %lit = spirv.FMul %light, %albedo : f32
    %total = spirv.FAdd %sum, %lit {relaxed_precision} : f32
    spirv.ReturnValue %total : f32
  }

  // CHECK-LABEL: @both_relaxed(
  // CHECK-NEXT: spirv.GL.Fma %arg0, %arg1, %arg2 {relaxed_precision} : f32
  spirv.func @both_relaxed(%light: f32, %albedo: f32, %sum: f32) -> f32 "None" {
    %lit = spirv.FMul %light, %albedo {relaxed_precision} : f32
    %total = spirv.FAdd %sum, %lit {relaxed_precision} : f32
    spirv.ReturnValue %total : f32
  }

  // The FMA may not borrow a negation that would round its addend.
  // CHECK-LABEL: @relaxed_negation_nearby(
  // CHECK: %[[EXACT:.*]] = spirv.FNegate %arg2 : f32
  // CHECK-NEXT: spirv.GL.Fma %arg0, %arg1, %[[EXACT]] : f32
  spirv.func @relaxed_negation_nearby(%a: f32, %b: f32, %c: f32) -> f32 "None" {
    %rough = spirv.FNegate %c {relaxed_precision} : f32
    %p = spirv.FMul %a, %b : f32
    %d = spirv.FSub %p, %c : f32
    %r = spirv.FDiv %d, %rough : f32
    spirv.ReturnValue %r : f32
  }

  // CHECK-LABEL: @relaxed_root(
  // CHECK-NEXT: spirv.GL.InverseSqrt %arg0 : f32{{$}}
  spirv.func @relaxed_root(%x: f32) -> f32 "None" {
    %one = spirv.Constant 1.0 : f32
    %root = spirv.GL.Sqrt %x : f32 {relaxed_precision}
    %r = spirv.FDiv %one, %root : f32
    spirv.ReturnValue %r : f32
  }

  // CHECK-LABEL: @relaxed_root_of_a_quotient(
  // CHECK-NEXT: %[[R:.*]] = spirv.GL.InverseSqrt %arg0 : f32{{$}}
  // CHECK-NEXT: spirv.FMul %arg1, %[[R]] : f32
  spirv.func @relaxed_root_of_a_quotient(%x: f32, %y: f32) -> f32 "None" {
    %root = spirv.GL.Sqrt %x : f32 {relaxed_precision}
    %r = spirv.FDiv %y, %root : f32
    spirv.ReturnValue %r : f32
  }

  // Regrouping moves work between the ops, so one relaxed add relaxes none of them.
  // CHECK-LABEL: @relaxed_end_of_a_sum(
  // CHECK-NEXT: spirv.GL.Fma {{[^{]*}} : f32
  // CHECK-NEXT: spirv.GL.Fma {{[^{]*}} : f32
  // CHECK-NEXT: spirv.ReturnValue
  spirv.func @relaxed_end_of_a_sum(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32) -> f32 "None" {
    %p = spirv.FMul %a, %b : f32
    %q = spirv.FMul %c, %d : f32
    %s = spirv.FAdd %p, %q : f32
    %r = spirv.FAdd %s, %e {relaxed_precision} : f32
    spirv.ReturnValue %r : f32
  }
}
