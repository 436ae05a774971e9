; Triton sums the lanes of one vector multiply like this, and the back end fuses it. The checker,
; with no -p, must not call the function unchanged.
; RUN: llc-22 -mtriple=nvptx64 -mcpu=sm_90 %s -o - | grep 'fma\.rn'
; RUN: fma-check %s --json > %t.json && grep '"status": "changed"' %t.json

define float @weighted(<2 x float> %x, <2 x float> %y) {
  %products = fmul contract <2 x float> %x, %y
  %second = shufflevector <2 x float> %products, <2 x float> poison, <2 x i32> <i32 1, i32 poison>
  %sums = fadd contract <2 x float> %products, %second
  %sum = extractelement <2 x float> %sums, i64 0
  ret float %sum
}
; REQUIRES: llvm
