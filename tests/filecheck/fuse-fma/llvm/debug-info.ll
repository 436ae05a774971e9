; RUN: fma-opt %s -p fuse-fma --remarks --remarks-file %t.json -o %t.ll 2> %t.txt
; RUN: grep -v '^ *;' %t.ll | filecheck %s
; RUN: filecheck %s --check-prefix=LINE < %t.txt
; RUN: filecheck %s --check-prefix=JSON < %t.json

; LINE: remark: fuse-fma: {{.*}} from /src/lib/step.h:3:12, inlined at main.c:9:5)
; JSON: "origin": "/src/lib/step.h:3:12", "inlined_at": ["main.c:9:5"]

; The product is gone, and the sum is what it was.
; CHECK-LABEL: @erased(
; CHECK-NEXT: #dbg_value(double undef,
; CHECK-NEXT: #dbg_value(!DIArgList(double %a, double undef),
; CHECK-NEXT: %r = call contract double @llvm.fma.f64(double %a, double %a, double %a), !dbg !5
; CHECK-NEXT: #dbg_value(double %r,
define double @erased(double %a) !dbg !3 {
  %p = fmul contract double %a, %a, !dbg !5
    #dbg_value(double %p, !7, !DIExpression(), !6)
    #dbg_value(!DIArgList(double %a, double %"p"), !7, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !6)
  %r = fadd contract double %p, %a, !dbg !5
    #dbg_value(double %r, !7, !DIExpression(), !6)
  ret double %r
}

; %s now holds the negation of what the source calls s.
; CHECK-LABEL: @negated(
; CHECK-NEXT: %s = call fast double @llvm.fma.f64(double %a, double -3.000000e+00, double -1.000000e+00)
; CHECK-NEXT: #dbg_value(double undef,
define double @negated(double %a, double %b) !dbg !10 {
  %p = fmul fast double %a, 3.0
  %s = fadd fast double %p, 1.0
    #dbg_value(double %s, !11, !DIExpression(), !12)
  %q = fmul fast double %b, %b
  %r = fsub fast double %q, %s
  ret double %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!8}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "main.c", directory: "/src")
!2 = !DIFile(filename: "step.h", directory: "/src/lib")
!3 = distinct !DISubprogram(name: "erased", file: !1, type: !9, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DISubprogram(name: "step", file: !2, type: !9, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DILocation(line: 3, column: 12, scope: !4, inlinedAt: !6)
!6 = !DILocation(line: 9, column: 5, scope: !3)
!7 = !DILocalVariable(name: "x", scope: !3)
!8 = !{i32 2, !"Debug Info Version", i32 3}
!9 = !DISubroutineType(types: !{})
!10 = distinct !DISubprogram(name: "negated", file: !1, type: !9, spFlags: DISPFlagDefinition, unit: !0)
!11 = !DILocalVariable(name: "s", scope: !10)
!12 = !DILocation(line: 12, scope: !10)
