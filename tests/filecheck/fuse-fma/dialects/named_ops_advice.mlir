// Running the mlir-opt flags that the remark names, in its order, leads to a fusion.
// REQUIRES: llvm
// RUN: mlir-opt-22 %s $(fma-opt %s -p fuse-fma --remarks 2>&1 >/dev/null | grep -o -e '--linalg-[a-z-]*') | fma-opt -p fuse-fma | filecheck %s
// CHECK: math.fma
func.func @named(%a: tensor<4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>) -> tensor<4xf32> {
  %e = tensor.empty() : tensor<4xf32>
  %p = linalg.mul ins(%a, %b : tensor<4xf32>, tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %r = linalg.add ins(%p, %c : tensor<4xf32>, tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}
