// REQUIRES: spirv
// A kernel may not have no_contraction. A refused op gets the mode None, and each entry point that
// calls it gets ContractionOff, once.
// RUN: fma-opt %s -p fuse-fma,fuse-rsqrt,lower-fma -o %t.mlir 2> %t.err
// RUN: filecheck %s < %t.mlir && ! grep no_contraction %t.mlir
// RUN: bash %S/validate.sh < %t.mlir
// RUN: filecheck %s --check-prefix=WARN < %t.err
// RUN: fma-opt %t.mlir -p fuse-fma,fuse-rsqrt,lower-fma | diff %t.mlir -
// RUN: fma-check %s -p fuse-fma | grep 'harmed: 0'

!out = !spirv.ptr<f32, CrossWorkgroup>
!bins = !spirv.ptr<i32, CrossWorkgroup>
spirv.module Physical64 OpenCL requires #spirv.vce<v1.0, [Kernel, Addresses, Linkage], []> {
  // CHECK-LABEL: spirv.func @bucket(
  // CHECK: spirv.FSub {{.*}} {fp_fast_math_mode = #spirv.fastmath_mode<None>}
  spirv.func @bucket(%x: f32, %scale: f32, %low: f32) -> i32 "None" {
    %scaled = spirv.FMul %x, %scale {fp_fast_math_mode = #spirv.fastmath_mode<Fast>} : f32
    %offset = spirv.FSub %scaled, %low {fp_fast_math_mode = #spirv.fastmath_mode<NotNaN|Fast>} : f32
    %index = spirv.ConvertFToS %offset : f32 to i32
    spirv.ReturnValue %index : i32
  }

  // The sites beside a refused one still fuse, since the driver no longer will.
  // CHECK-LABEL: spirv.func @histogram(
  // CHECK: spirv.CL.fma
  spirv.func @histogram(%x: f32, %scale: f32, %low: f32, %bins: !bins, %out: !out) "None" {
    %index = spirv.FunctionCall @bucket(%x, %scale, %low) : (f32, f32, f32) -> i32
    spirv.Store "CrossWorkgroup" %bins, %index : i32
    %square = spirv.FMul %x, %x : f32
    %sum = spirv.FAdd %square, %low : f32
    spirv.Store "CrossWorkgroup" %out, %sum : f32
    spirv.Return
  }

  spirv.func @already_off(%x: f32, %scale: f32, %low: f32, %bins: !bins) "None" {
    %index = spirv.FunctionCall @bucket(%x, %scale, %low) : (f32, f32, f32) -> i32
    spirv.Store "CrossWorkgroup" %bins, %index : i32
    spirv.Return
  }

  // CHECK-LABEL: spirv.func @precise(
  // CHECK: spirv.FAdd {{.*}} {fp_fast_math_mode = #spirv.fastmath_mode<None>}
  spirv.func @precise(%x: f32, %y: f32, %out: !out) "None" {
    %square = spirv.FMul %x, %x : f32
    %sum = spirv.FAdd %square, %y {fma.precise} : f32
    spirv.Store "CrossWorkgroup" %out, %sum : f32
    spirv.Return
  }

  // No fast-math mode may stand on this op, so only its entry point changes.
  // CHECK-LABEL: spirv.func @dot(
  // CHECK: spirv.Dot %arg0, %arg0 : vector<2xf32> -> f32{{$}}
  spirv.func @dot(%v: vector<2xf32>, %out: !out) "None" attributes {fma.precise} {
    %square = spirv.Dot %v, %v : vector<2xf32> -> f32
    spirv.Store "CrossWorkgroup" %out, %square : f32
    spirv.Return
  }

  // The other kernels' ContractionOff does not stop the second pass here.
  // CHECK-LABEL: spirv.func @free(
  // CHECK-NEXT: spirv.CL.fma
  // CHECK-NEXT: spirv.CL.rsqrt
  spirv.func @free(%x: f32, %y: f32, %out: !out) "None" {
    %square = spirv.FMul %x, %x : f32
    %sum = spirv.FAdd %square, %y : f32
    %one = spirv.Constant 1.0 : f32
    %root = spirv.CL.sqrt %sum : f32
    %weight = spirv.FDiv %one, %root : f32
    spirv.Store "CrossWorkgroup" %out, %weight : f32
    spirv.Return
  }

  // CHECK-LABEL: spirv.func @for_another_module(
  // CHECK: spirv.FAdd {{.*}} {fp_fast_math_mode = #spirv.fastmath_mode<None>}
  // WARN: warning: no entry point in this module calls this function
  // WARN-NOT: warning
  spirv.func @for_another_module(%x: f32, %scale: f32, %low: f32) -> i32 "None" {
    %scaled = spirv.FMul %x, %scale : f32
    %offset = spirv.FAdd %scaled, %low : f32
    %index = spirv.ConvertFToU %offset : f32 to i32
    spirv.ReturnValue %index : i32
  }

  // CHECK: spirv.ExecutionMode @already_off "ContractionOff"
  // CHECK-NEXT: spirv.ExecutionMode @histogram "ContractionOff"
  // CHECK-NEXT: spirv.ExecutionMode @precise "ContractionOff"
  // CHECK-NEXT: spirv.ExecutionMode @dot "ContractionOff"
  // CHECK-NOT: spirv.ExecutionMode
  spirv.EntryPoint "Kernel" @histogram
  spirv.EntryPoint "Kernel" @already_off
  spirv.EntryPoint "Kernel" @precise
  spirv.EntryPoint "Kernel" @dot
  spirv.EntryPoint "Kernel" @free
  spirv.ExecutionMode @already_off "ContractionOff"
}
