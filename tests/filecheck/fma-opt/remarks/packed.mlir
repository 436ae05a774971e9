// RUN: fma-opt %s -p fuse-fma --remarks -o /dev/null 2>&1 | filecheck %s

// CHECK: lanes of one multiply, and fusing them takes more ops; uses=any allows it [packed]
func.func @f(%a: vector<2xf32>, %b: vector<2xf32>) -> f32 {
  %p = arith.mulf %a, %b : vector<2xf32>
  %first = vector.extract %p[0] : f32 from vector<2xf32>
  %second = vector.extract %p[1] : f32 from vector<2xf32>
  %r = arith.addf %first, %second : f32
  return %r : f32
}
