// RUN: fma-opt %s -p protect-fma -o /dev/null 2>&1 | filecheck %s

// CHECK: warning: no barrier can be written before this arith.addf
func.func @unknown_size(%a: tensor<?xf32>) -> tensor<?xf32> {
  %p = arith.mulf %a, %a : tensor<?xf32>
  %r = arith.addf %p, %a {fma.precise} : tensor<?xf32>
  return %r : tensor<?xf32>
}
