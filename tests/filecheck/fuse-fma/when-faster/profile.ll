; RUN: fma-opt %s -p 'fuse-fma{when=faster target=skylake}' --remarks 2>%t | filecheck %s
; RUN: filecheck %s --check-prefix=WHY < %t

; CHECK: %hot = call double @llvm.fma.f64
; CHECK: %cold = fadd double
; WHY: it runs too seldom to gain anything; when=always allows it [no-gain]
define double @two_loops(double %x, i1 %again) !prof !0 {
entry:
  br label %often
often:
  %s = phi double [ 0.0, %entry ], [ %hot, %often ]
  %hot = call double @llvm.fmuladd.f64(double %s, double %x, double 1.0)
  br i1 %again, label %often, label %seldom, !prof !1
seldom:
  %t = phi double [ %hot, %often ], [ %cold, %seldom ]
  %cold = call double @llvm.fmuladd.f64(double %t, double %x, double 2.0)
  br i1 %again, label %seldom, label %done, !prof !2
done:
  ret double %cold
}
declare double @llvm.fmuladd.f64(double, double, double)
!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 1000000, i32 1}
!2 = !{!"branch_weights", i32 3, i32 1}
