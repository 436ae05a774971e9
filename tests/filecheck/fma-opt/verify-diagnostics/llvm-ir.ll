; RUN: fma-opt %s -p 'fuse-fma{target=generic}' --verify-diagnostics 2> %t && test ! -s %t
; RUN: fma-opt %s -p 'fuse-fma{target=generic limit=0}' --verify-diagnostics 2> %t; test $? = 1
; RUN: grep 'llvm-ir.ll:7:3: error: unexpected remark: .*\[limit\]' %t
define float @f(float %a, float %b) {
  %p = fmul contract float %a, %a
  ; expected-remark @below {{[fused]}}
  %r = fadd contract float %p, %b
  ret float %r
}
