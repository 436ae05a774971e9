// RUN: fma-opt %s -p lower-fma --remarks -o /dev/null 2>&1 | filecheck %s

func.func @only_a_fence(%a: f32) -> f32 {
  // CHECK: .mlir:5:{{[0-9]+}}: remark: lower-fma: neither the op before this fence {{.*}}[not-held]
  %r = fma.fence %a : f32
  return %r : f32
}
