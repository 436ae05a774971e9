#lhs = affine_map<(i, k) -> (i, k)>
#rhs = affine_map<(i, k) -> (k)>
#out = affine_map<(i, k) -> (i)>
memref.global "private" constant @table : memref<2xf32> = dense<[1.5, 0x7FC00001]> {alignment = 64 : i64}
memref.global @scratch : memref<2x3xf64> = uninitialized
memref.global "private" @"from outside" : memref<i32> {my.note}
memref.global @zeros : memref<1000x1000xf32> = dense<0.0>
func.func @vectors(%m: vector<2x4xf32>, %v: vector<4xf32>, %s: vector<2xf32>, %x: f32) -> (vector<2xf32>, f32) {
  %c = vector.contract {indexing_maps = [#lhs, #rhs, #out], iterator_types = ["parallel", "reduction"], kind = #vector.kind<add>} %m, %v, %s {my.note} : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  %t = vector.transpose %m, [1, 0] {my.note} : vector<2x4xf32> to vector<4x2xf32>
  %r = vector.multi_reduction <maximumf>, %t, %x {my.note} [0, 1] : vector<4x2xf32> to f32
  return %c, %r : vector<2xf32>, f32
}
func.func @copy(%from: memref<?xf32>, %to: memref<4xf32>) {
  memref.copy %from, %to : memref<?xf32> to memref<4xf32>
  return
}
llvm.module_flags [#llvm.mlir.module_flag<error, "wchar_size", 4 : i32>]
func.func @llvm(%p: !llvm.ptr, %i: i64, %x: f32) -> (!llvm.ptr, f32) {
  %a = llvm.getelementptr inbounds|nuw %p[%i, -1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<4 x f32>
  %b = llvm.getelementptr nusw %a[2] {my.note} : (!llvm.ptr) -> !llvm.ptr, i8
  %c = llvm.getelementptr %b[0, %i] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<4 x f32>
  %t = llvm.intr.tanh(%x) {fastmathFlags = #llvm.fastmath<afn>} : (f32) -> f32
  return %c, %t : !llvm.ptr, f32
}
