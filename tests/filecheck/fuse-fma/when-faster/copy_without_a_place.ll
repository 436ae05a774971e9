; LLVM has hoisted %pivot, and dropped its place. It may be a copy of the site in the loop, so the
; two get one decision. The site with a constant factor has another shape.
; RUN: fma-opt %s -p 'fuse-fma{when=faster target=haswell}' | filecheck %s

; CHECK: %pivot = call double @llvm.fma.f64
; CHECK: %scaled = fadd double
; CHECK: %next = call double @llvm.fma.f64
define double @f(double %a, double %b, double %c, i64 %n) local_unnamed_addr !dbg !2 {
entry:
  %pivot = call double @llvm.fmuladd.f64(double %a, double %b, double %c)
  %scaled = call double @llvm.fmuladd.f64(double %a, double 3.0, double %pivot)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %s = phi double [ %scaled, %entry ], [ %next, %loop ]
  %next = call double @llvm.fmuladd.f64(double %s, double %b, double %c), !dbg !3
  %j = add i64 %i, 1
  %done = icmp eq i64 %j, %n
  br i1 %done, label %exit, label %loop
exit:
  ret double %next
}

!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
!1 = !DIFile(filename: "f.c", directory: "/src")
!2 = distinct !DISubprogram(name: "f", file: !1, line: 1, unit: !0)
!3 = !DILocation(line: 2, column: 9, scope: !2)
