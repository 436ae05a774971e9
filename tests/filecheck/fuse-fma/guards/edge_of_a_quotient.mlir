// RUN: fma-opt %s -p 'fuse-rsqrt{assume=fast}' --remarks 2>&1 | filecheck %s

// x / sqrt(x*x) is exactly 1, and x * rsqrt(x*x) may be just above it.
// CHECK: guard edge: {{.*}} because of math.acos
// CHECK-LABEL: @angle(
// CHECK: arith.divf
func.func @angle(%dot: f32, %lengths: f32) -> f32 {
  %root = math.sqrt %lengths : f32
  %cosine = arith.divf %dot, %root : f32
  %r = math.acos %cosine : f32
  return %r : f32
}

// CHECK-LABEL: @no_edge(
// CHECK: math.rsqrt
func.func @no_edge(%dot: f32, %lengths: f32) -> f32 {
  %root = math.sqrt %lengths : f32
  %cosine = arith.divf %dot, %root : f32
  %r = math.sqrt %cosine : f32
  return %r : f32
}
