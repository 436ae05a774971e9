// REQUIRES: llvm
// RUN: fma-opt %s -p 'fuse-fma{assume=fast},fuse-rsqrt' | filecheck %s
// RUN: fma-opt %s -p 'fuse-fma,unfuse-fma{pin},lower-fma' | filecheck %s --check-prefix=BACK

spirv.module Logical GLSL450 {
  // CHECK-LABEL: @minus(
  // CHECK-NEXT: %[[N:.*]] = spirv.FNegate %arg2
  // CHECK-NEXT: spirv.GL.Fma %arg0, %arg1, %[[N]] : vector<2xf32>
  // BACK-LABEL: @minus(
  // BACK-NEXT: %[[P:.*]] = spirv.FMul %arg0, %arg1 {no_contraction}
  // BACK-NEXT: spirv.FSub %[[P]], %arg2 {no_contraction}
  spirv.func @minus(%a: vector<2xf32>, %b: vector<2xf32>, %c: vector<2xf32>) -> vector<2xf32> "None" {
    %p = spirv.FMul %a, %b : vector<2xf32>
    %r = spirv.FSub %p, %c : vector<2xf32>
    spirv.ReturnValue %r : vector<2xf32>
  }

  // CHECK-LABEL: @constant_takes_the_sign(
  // CHECK-NEXT: %[[K:.*]] = spirv.Constant -2.0
  // CHECK-NEXT: %[[F:.*]] = spirv.GL.Fma %arg0, %arg1, %[[K]]
  // CHECK: %[[A:.*]] = spirv.GL.FAbs %[[F]]
  // CHECK: spirv.GL.InverseSqrt %[[A]]
  // CHECK-NOT: spirv.FDiv
  spirv.func @constant_takes_the_sign(%a: f32, %b: f32) -> f32 "None" {
    %two = spirv.Constant 2.0 : f32
    %p = spirv.FMul %a, %b : f32
    %s = spirv.FSub %p, %two : f32
    %size = spirv.GL.FAbs %s : f32
    %root = spirv.GL.Sqrt %size : f32
    %one = spirv.Constant 1.0 : f32
    %r = spirv.FDiv %one, %root : f32
    spirv.ReturnValue %r : f32
  }

  // The mark overrides `assume`, and an FMA that has it is not split.
  // CHECK-LABEL: @opted_out(
  // CHECK-NEXT: spirv.FMul
  // CHECK-NEXT: spirv.FAdd {{.*}}{no_contraction}
  // BACK-LABEL: @opted_out(
  // BACK: spirv.GL.Fma {{.*}}{no_contraction}
  spirv.func @opted_out(%a: f32, %b: f32, %c: f32) -> f32 "None" {
    %p = spirv.FMul %a, %b : f32
    %s = spirv.FAdd %p, %c {no_contraction} : f32
    %r = spirv.GL.Fma %s, %b, %c {no_contraction} : f32
    spirv.ReturnValue %r : f32
  }

  // A guard follows the sum through a variable, and marks it for the driver.
  // CHECK-LABEL: @index(
  // CHECK: spirv.FSub {{.*}}{no_contraction}
  spirv.func @index(%a: f32, %b: f32, %c: f32) -> i32 "None" {
    %cell = spirv.Variable : !spirv.ptr<f32, Function>
    %p = spirv.FMul %a, %b : f32
    %s = spirv.FSub %p, %c : f32
    spirv.Store "Function" %cell, %s : f32
    %t = spirv.Load "Function" %cell : f32
    %i = spirv.ConvertFToS %t : f32 to i32
    spirv.ReturnValue %i : i32
  }
}

spirv.module Physical64 OpenCL {
  // CHECK-LABEL: @kernel(
  // CHECK: spirv.CL.fma
  // CHECK: spirv.CL.rsqrt
  spirv.func @kernel(%a: f32, %b: f32) -> f32 "None" {
    %p = spirv.FMul %a, %a : f32
    %s = spirv.FAdd %p, %b : f32
    %root = spirv.CL.sqrt %s : f32
    %one = spirv.Constant 1.0 : f32
    %r = spirv.FDiv %one, %root : f32
    spirv.ReturnValue %r : f32
  }
}

spirv.module Physical64 OpenCL {
  // CHECK-LABEL: @contraction_off(
  // CHECK-NOT: fma
  // CHECK: spirv.ExecutionMode
  spirv.func @contraction_off(%a: f32, %out: !spirv.ptr<f32, CrossWorkgroup>) "None" {
    %p = spirv.FMul %a, %a : f32
    %s = spirv.FAdd %p, %a : f32
    spirv.Store "CrossWorkgroup" %out, %s : f32
    spirv.Return
  }
  spirv.EntryPoint "Kernel" @contraction_off
  spirv.ExecutionMode @contraction_off "ContractionOff"
}
