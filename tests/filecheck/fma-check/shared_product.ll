; With no -p, the checker tries all that a compiler may fuse. LLVM's NVPTX back end
; fuses both sums of this double-double product, so the checker must not call it unchanged.
; RUN: test $(llc-22 -mtriple=nvptx64 -mcpu=sm_80 %s -o - | grep -c 'fma\.rn') = 4
; RUN: fma-check %s --json > %t.json && grep '"status": "changed"' %t.json

define void @product(double %a, double %b, double %b.low, ptr %out) {
  %p = fmul contract double %a, %b
  %minus = fneg contract double %p
  %error = call double @llvm.fma.f64(double %a, double %b, double %minus)
  %rest = call double @llvm.fma.f64(double %a, double %b.low, double %error)
  %high = fadd contract double %p, %rest
  %taken = fsub contract double %high, %p
  %low = fsub contract double %rest, %taken
  store double %high, ptr %out
  %second = getelementptr double, ptr %out, i64 1
  store double %low, ptr %second
  ret void
}

declare double @llvm.fma.f64(double, double, double)
; REQUIRES: llvm
