// RUN: fma-opt %s -p reassociate-fma,fuse-fma,fuse-rsqrt --remarks -o /dev/null 2>&1 | filecheck %s

// No pass sees a named op's body, so a use in there counts as a use by the op itself.
// CHECK: keeps the multiply alive{{.*}} because of linalg.unheard_of
// CHECK: keeps the square root alive{{.*}} because of linalg.unheard_of
func.func @used_in_a_body(%a: f32, %b: f32, %m: memref<4xf32>) -> (f32, f32) {
  %one = arith.constant 1.0 : f32
  %p = arith.mulf %a, %b : f32
  %s = arith.addf %p, %a : f32
  %root = math.sqrt %a : f32
  %q = arith.divf %one, %root : f32
  "linalg.unheard_of"(%m) ({
  ^bb0(%x: f32):
    %t = arith.addf %p, %x : f32
    %u = arith.divf %t, %root : f32
    "linalg.yield"(%u) : (f32) -> ()
  }) : (memref<4xf32>) -> ()
  return %s, %q : f32, f32
}
