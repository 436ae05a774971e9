// REQUIRES: spirv
// A function that is yet to become an entry point gets ContractionOff too, and keeps it.
// RUN: fma-opt %s -p fuse-fma | mlir-opt-22 --spirv-lower-abi-attrs --spirv-update-vce -o %t.mlir
// RUN: filecheck %s < %t.mlir && bash %S/validate.sh < %t.mlir

// CHECK-DAG: spirv.EntryPoint "Kernel" @quantise
// CHECK-DAG: spirv.ExecutionMode @quantise "ContractionOff"
module attributes {
  spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Kernel, Addresses], []>, #spirv.resource_limits<>>
} {
  spirv.module Physical64 OpenCL {
    spirv.func @quantise(%x: f32, %step: f32, %zero: f32, %out: !spirv.ptr<i32, CrossWorkgroup>) "None"
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<>} {
      %scaled = spirv.FMul %x, %step : f32
      %shifted = spirv.FAdd %scaled, %zero : f32
      %level = spirv.ConvertFToS %shifted : f32 to i32
      spirv.Store "CrossWorkgroup" %out, %level : i32
      spirv.Return
    }
  }
}
