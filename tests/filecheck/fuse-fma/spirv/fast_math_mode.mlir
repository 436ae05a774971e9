// REQUIRES: spirv
// A fast-math mode gives an op its flags. A new op gets the bits that all its origins have, but an
// extended instruction gets none before SPIR-V 1.6.
// RUN: fma-opt %s -p reassociate-fma,fuse-fma -o %t.mlir
// RUN: filecheck %s < %t.mlir && bash %S/validate.sh < %t.mlir
// RUN: sed 's/v1\.6/v1.5/' %s | fma-opt - -p reassociate-fma,fuse-fma | filecheck %s --check-prefix=OLD
// RUN: fma-opt %s -p unfuse-fma | filecheck %s --check-prefix=SPLIT
// RUN: fma-opt %s -p 'unfuse-fma{pin},lower-fma' -o %t.pinned
// RUN: filecheck %s --check-prefix=PIN < %t.pinned && bash %S/validate.sh < %t.pinned

// OLD: spirv.CL.fma %arg0, %arg1, %arg2 : f32
// OLD: spirv.CL.fma %arg0, %arg1, %arg1 : f32
spirv.module Physical64 OpenCL requires #spirv.vce<v1.6, [Kernel, Addresses, Linkage], []> {
  // CHECK-LABEL: @common_bits(
  // CHECK-NEXT: spirv.CL.fma {{.*}} {fp_fast_math_mode = #spirv.fastmath_mode<NotNaN>}
  spirv.func @common_bits(%a: f32, %b: f32, %c: f32) -> f32 "None" {
    %p = spirv.FMul %a, %b {fp_fast_math_mode = #spirv.fastmath_mode<NotNaN|NotInf>} : f32
    %s = spirv.FAdd %p, %c {fp_fast_math_mode = #spirv.fastmath_mode<NotNaN|NSZ>} : f32
    spirv.ReturnValue %s : f32
  }

  // CHECK-LABEL: @one_mode(
  // CHECK-NEXT: spirv.CL.fma %arg0, %arg1, %arg2 : f32
  spirv.func @one_mode(%a: f32, %b: f32, %c: f32) -> f32 "None" {
    %p = spirv.FMul %a, %b {fp_fast_math_mode = #spirv.fastmath_mode<Fast>} : f32
    %s = spirv.FAdd %p, %c : f32
    spirv.ReturnValue %s : f32
  }

  // CHECK-LABEL: @none_opts_out(
  // CHECK-NEXT: spirv.FMul
  // CHECK-NEXT: spirv.FAdd
  spirv.func @none_opts_out(%a: f32, %b: f32, %c: f32) -> f32 "None" {
    %p = spirv.FMul %a, %b : f32
    %s = spirv.FAdd %p, %c {fp_fast_math_mode = #spirv.fastmath_mode<None>} : f32
    spirv.ReturnValue %s : f32
  }

  // CHECK-LABEL: @fast_allows_regrouping(
  // CHECK: spirv.CL.fma %arg0, %arg1, %arg1 {fp_fast_math_mode = #spirv.fastmath_mode<Fast>}
  spirv.func @fast_allows_regrouping(%x: f32, %y: f32) -> f32 "None" {
    %one = spirv.Constant 1.0 : f32
    %s = spirv.FAdd %x, %one {fp_fast_math_mode = #spirv.fastmath_mode<Fast>} : f32
    %p = spirv.FMul %s, %y {fp_fast_math_mode = #spirv.fastmath_mode<Fast>} : f32
    spirv.ReturnValue %p : f32
  }

  // The bare product can overflow, so the halves of an FMA lose NotNaN and NotInf.
  // SPLIT-LABEL: @split(
  // SPLIT-NEXT: spirv.FMul {{.*}} {fp_fast_math_mode = #spirv.fastmath_mode<NSZ|AllowRecip>}
  // SPLIT-NEXT: spirv.FAdd {{.*}} {fp_fast_math_mode = #spirv.fastmath_mode<NSZ|AllowRecip>}
  // SPLIT-NOT: ContractionOff
  // PIN-LABEL: @split(
  // PIN-NEXT: spirv.FMul {{.*}} {fp_fast_math_mode = #spirv.fastmath_mode<None>}
  // PIN-NEXT: spirv.FAdd {{.*}} {fp_fast_math_mode = #spirv.fastmath_mode<None>}
  // PIN: spirv.ExecutionMode @split "ContractionOff"
  spirv.func @split(%a: f32, %b: f32, %out: !spirv.ptr<f32, CrossWorkgroup>) "None" {
    %r = spirv.CL.fma %a, %b, %b {fp_fast_math_mode = #spirv.fastmath_mode<Fast>} : f32
    spirv.Store "CrossWorkgroup" %out, %r : f32
    spirv.Return
  }
  spirv.EntryPoint "Kernel" @split
}
