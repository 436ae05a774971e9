// RUN: fma-opt %s -p fuse-fma --split-input-file | filecheck %s

// CHECK: %r = math.fma %a, %a, %a : f32 loc(fused["a.c":1:2, "a.c":3:4 to :9])
// CHECK-NEXT: return %r : f32{{$}}
func.func @inline(%a: f32) -> f32 {
  %p = arith.mulf %a, %a : f32 loc("a.c":1:2)
  %r = arith.addf %p, %a : f32 loc("a.c":3:4 to :9)
  return %r : f32
}

// -----

// CHECK: %r = math.fma %a, %a, %a : f32 loc(#fused0)
// CHECK: #add = loc(fused<"cse">[#mul])
// CHECK-NEXT: #fused0 = loc(fused[#mul, #add])
func.func @aliases_at_the_end(%a: f32) -> f32 {
  %p = arith.mulf %a, %a : f32 loc(#mul)
  %r = arith.addf %p, %a : f32 loc(#add)
  return %r : f32
}
#mul = loc("a.c":1:2)
#add = loc(fused<"cse">[#mul])
