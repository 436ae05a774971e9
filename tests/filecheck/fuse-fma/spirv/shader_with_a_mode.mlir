// REQUIRES: spirv
// No op may have both no_contraction and a fast-math mode, so a shader's refused op trades them.
// RUN: fma-opt %s -p fuse-fma -o %t.mlir && filecheck %s < %t.mlir && bash %S/validate.sh < %t.mlir

// CHECK: spirv.FSub %{{.*}}, %arg2 {no_contraction} : f32
// CHECK-NOT: ContractionOff
spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader, Kernel, Linkage], []> {
  spirv.func @texel(%u: f32, %width: f32, %border: f32) -> i32 "None" {
    %scaled = spirv.FMul %u, %width : f32
    %inner = spirv.FSub %scaled, %border {fp_fast_math_mode = #spirv.fastmath_mode<Fast>} : f32
    %column = spirv.ConvertFToS %inner : f32 to i32
    spirv.ReturnValue %column : i32
  }
}
