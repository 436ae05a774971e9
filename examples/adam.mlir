// One step of the Adam optimiser, from JAX through IREE, after elementwise fusion.
#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> ()>
module @jit_adam {
  func.func public @main(%arg0: tensor<64xf32>, %arg1: tensor<64xf32>, %arg2: tensor<64xf32>, %arg3: tensor<64xf32>, %arg4: tensor<f32>) -> (tensor<64xf32>, tensor<64xf32>, tensor<64xf32>) {
    %cst = arith.constant 9.99999993E-9 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant 1.000000e-03 : f32
    %cst_2 = arith.constant 9.990000e-01 : f32
    %cst_3 = arith.constant 1.000000e-01 : f32
    %cst_4 = arith.constant 0.899999976 : f32
    %0 = tensor.empty() : tensor<64xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel"]} ins(%arg2, %arg1 : tensor<64xf32>, tensor<64xf32>) outs(%0 : tensor<64xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %4 = arith.mulf %in_5, %cst_3 : f32
      %5 = arith.mulf %in, %cst_4 : f32
      %6 = arith.addf %5, %4 : f32
      linalg.yield %6 : f32
    } -> tensor<64xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel"]} ins(%arg3, %arg1 : tensor<64xf32>, tensor<64xf32>) outs(%0 : tensor<64xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %4 = arith.mulf %in_5, %cst_1 : f32
      %5 = arith.mulf %4, %in_5 : f32
      %6 = arith.mulf %in, %cst_2 : f32
      %7 = arith.addf %6, %5 : f32
      linalg.yield %7 : f32
    } -> tensor<64xf32>
    %3 = linalg.generic {indexing_maps = [#map, #map, #map1, #map, #map], iterator_types = ["parallel"]} ins(%arg0, %1, %arg4, %2 : tensor<64xf32>, tensor<64xf32>, tensor<f32>, tensor<64xf32>) outs(%0 : tensor<64xf32>) {
    ^bb0(%in: f32, %in_5: f32, %in_6: f32, %in_7: f32, %out: f32):
      %4 = math.powf %cst_2, %in_6 : f32
      %5 = arith.subf %cst_0, %4 : f32
      %6 = arith.divf %in_7, %5 : f32
      %7 = math.sqrt %6 : f32
      %8 = arith.addf %7, %cst : f32
      %9 = math.powf %cst_4, %in_6 : f32
      %10 = arith.subf %cst_0, %9 : f32
      %11 = arith.divf %in_5, %10 : f32
      %12 = arith.mulf %11, %cst_1 : f32
      %13 = arith.divf %12, %8 : f32
      %14 = arith.subf %in, %13 : f32
      linalg.yield %14 : f32
    } -> tensor<64xf32>
    return %3, %1, %2 : tensor<64xf32>, tensor<64xf32>, tensor<64xf32>
  }
}

