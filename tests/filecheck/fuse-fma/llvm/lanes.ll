; RUN: fma-opt %s -p 'fuse-fma{uses=any}' -o %t.ll && llvm-as-22 %t.ll -o /dev/null && filecheck %s < %t.ll
; RUN: fma-opt %s -p fuse-fma | diff - %s
; RUN: fma-check %s -p 'fuse-fma{uses=any}'
; REQUIRES: llvm

; CHECK-LABEL: {{^}}define float @summed(
; CHECK: %[[A:.*]] = extractelement <2 x float> %a, i32 0
; CHECK: %[[FIRST:.*]] = call contract float @llvm.fma.f32(float %[[A]], float %{{.*}}, float %c)
; CHECK: %r = call contract float @llvm.fma.f32(float %{{.*}}, float %{{.*}}, float %[[FIRST]])
define float @summed(<2 x float> %a, <2 x float> %b, float %c) {
  %p = fmul contract <2 x float> %a, %b
  %r = call contract float @llvm.vector.reduce.fadd.v2f32(float %c, <2 x float> %p)
  ret float %r
}

; CHECK-LABEL: {{^}}define float @extracted(
; CHECK: extractelement <2 x float> %a, i64 1
; CHECK: %r = call contract float @llvm.fma.f32({{.*}}, float %second)
define float @extracted(<2 x float> %a, <2 x float> %b) {
  %p = fmul contract <2 x float> %a, %b
  %first = extractelement <2 x float> %p, i64 1
  %second = extractelement <2 x float> %p, i64 0
  %r = fadd contract float %first, %second
  ret float %r
}

declare float @llvm.vector.reduce.fadd.v2f32(float, <2 x float>)
