// In the spirv dialect an op may contract unless it has no_contraction. The first two sums fuse. The third opts
// out. The fourth is refused by the edge guard, and gains no_contraction so that the driver leaves it too.
// RUN: fma-opt %s -p fuse-fma,lower-fma -o %t.mlir && mlir-opt-22 %t.mlir -o %t.read
// RUN: test $(grep -c 'spirv.GL.Fma' %t.read) = 2 && grep -q 'spirv.FNegate' %t.read && ! grep -E 'math\.|arith\.' %t.read
// RUN: grep 'spirv.FSub.*no_contraction' %t.read && bash %S/validate.sh < %t.read
spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader, Linkage], []> {
  spirv.func @shade(%a: f32, %b: f32, %c: f32) -> f32 "None" {
    %p = spirv.FMul %a, %b : f32
    %s = spirv.FAdd %p, %c : f32
    %q = spirv.FMul %s, %b : f32
    %t = spirv.FSub %c, %q : f32
    %r = spirv.FMul %t, %a {no_contraction} : f32
    %u = spirv.FAdd %r, %c : f32
    %x = spirv.FMul %a, %a : f32
    %y = spirv.FMul %c, %c : f32
    %d = spirv.FSub %x, %y : f32
    %l = spirv.GL.Sqrt %d : f32
    %both = spirv.FAdd %u, %l : f32
    spirv.ReturnValue %both : f32
  }
}
// REQUIRES: spirv
