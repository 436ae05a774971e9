// The checker follows variables, vectors, comparisons and selections.
// REQUIRES: llvm
// RUN: fma-check %s -p fuse-fma,fuse-rsqrt --at arg0=3,arg1=10,arg2=2 | grep ': 0.5 -> 0.5 at'
// RUN: fma-check %s -p fuse-fma,fuse-rsqrt --at arg0=3,arg1=1,arg2=2 | grep ': 1.0 -> 1.0 at'
// RUN: fma-check %S/../fuse-fma/spirv/spirv_shader.mlir -p 'fuse-fma{guard=off}' > %t; test $? = 1 && grep 'HARM: new NaN' %t
spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader, Linkage], []> {
  spirv.func @f(%a: f32, %b: f32, %v: vector<2xf32>) -> f32 "None" {
    %one = spirv.Constant 1.0 : f32
    %two = spirv.Constant 2.0 : f32
    %x = spirv.Variable init(%one) : !spirv.ptr<f32, Function>
    %e = spirv.CompositeExtract %v[1 : i32] : vector<2xf32>
    %p = spirv.FMul %a, %e : f32
    %s = spirv.FSub %p, %two : f32
    %c = spirv.FOrdLessThan %s, %b : f32
    spirv.mlir.selection {
      spirv.BranchConditional %c, ^a, ^b
    ^a:
      %q = spirv.GL.Sqrt %s : f32
      %r = spirv.FDiv %one, %q : f32
      spirv.Store "Function" %x, %r : f32
      spirv.Branch ^b
    ^b:
      spirv.mlir.merge
    }
    %l = spirv.Load "Function" %x : f32
    spirv.ReturnValue %l : f32
  }
}
