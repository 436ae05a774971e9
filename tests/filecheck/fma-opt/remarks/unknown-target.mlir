// RUN: fma-opt %s -p 'fuse-fma' --remarks --stats -o /dev/null 2>&1 | filecheck %s

// One remark for the function, however many sites it has. It counts as no refusal.
// CHECK: .mlir:7:1: remark: fuse-fma: no timing is known for CPU 'znver9', so loops are planned as for generic; target= can name a similar CPU [unknown-target]
// CHECK-NEXT: [fused]
// CHECK-NEXT: [fused]
func.func @unknown(%x: f32) -> f32 attributes {target_cpu = "znver9"} {
  %p = arith.mulf %x, %x : f32
  %s = arith.addf %p, %x : f32
  %q = arith.mulf %s, %s : f32
  %t = arith.addf %q, %x : f32
  return %t : f32
}

// CHECK-NEXT: no timing is known for CPU 'znver9', so loops are planned as for haswell
// CHECK-NEXT: [fused]
func.func @unknown_tuning(%x: f32) -> f32 attributes {target_cpu = "haswell", tune_cpu = "znver9"} {
  %p = arith.mulf %x, %x : f32
  %s = arith.addf %p, %x : f32
  return %s : f32
}

func.func @no_site(%x: f32) -> f32 attributes {target_cpu = "znver9"} {
  %p = arith.mulf %x, %x : f32
  return %p : f32
}

// CHECK-NEXT: fuse-fma: 3 rewritten, 0 refused
// CHECK-NOT: unknown-target
