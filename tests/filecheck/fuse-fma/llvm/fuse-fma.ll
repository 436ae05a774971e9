; RUN: fma-opt %s | diff - %s
; RUN: fma-opt %s -p fuse-fma | grep -v '^ *;' | filecheck %s

; CHECK-LABEL: @add(
; CHECK-NEXT: %r = call contract double @llvm.fma.f64(double %a, double %b, double %c), !fpmath !0
; CHECK-NEXT: ret double %r
define double @add(double %a, double %b, double %c) {
  %p = fmul fast double %a, %b
  %r = fadd contract double %c, %p, !fpmath !0
  ret double %r
}

; CHECK-LABEL: @no_flags(
; CHECK-NEXT: %p = fmul double %a, %b
; CHECK-NEXT: %r = fadd double %c, %p
define double @no_flags(double %a, double %b, double %c) {
  %p = fmul double %a, %b
  %r = fadd double %c, %p
  ret double %r
}

; A constant takes the minus, in the spelling of its type.
; CHECK-LABEL: @constants(
; CHECK-NEXT: @llvm.fma.f16(half %h, half 0xHC200, half %h)
; CHECK-NEXT: @llvm.fma.bf16(bfloat %b, bfloat 0xRC040, bfloat %b)
; CHECK-NEXT: @llvm.fma.f32(float %f, float 0xBFB99999A0000000, float %f)
; CHECK-NEXT: @llvm.fma.f64(double %d, double %d, double 0xFFF0000000000000)
; CHECK-NEXT: @llvm.fma.nxv2f64({{.*}} splat (double -3.000000e+00), <vscale x 2 x double> %v)
define void @constants(half %h, bfloat %b, float %f, double %d, <vscale x 2 x double> %v) {
  %hp = fmul contract half %h, 0xH4200
  %hr = fsub contract half %h, %hp
  %bp = fmul contract bfloat %b, 0xR4040
  %br = fsub contract bfloat %b, %bp
  %fp = fmul contract float %f, 0x3FB99999A0000000
  %fr = fsub contract float %f, %fp
  %dp = fmul contract double %d, %d
  %dr = fsub contract double %dp, 0x7FF0000000000000
  %vp = fmul contract <vscale x 2 x double> %v, splat (double 3.0)
  %vr = fsub contract <vscale x 2 x double> %v, %vp
  ret void
}

; Nothing may stand before a landingpad.
; CHECK-LABEL: @handler(
; CHECK: landingpad
; CHECK-NEXT: cleanup
; CHECK-NEXT: fneg contract double %x
; CHECK-NEXT: br label %loop
define void @handler(double %a) personality ptr @personality {
entry:
  invoke void @throws() to label %done unwind label %pad
pad:
  %x = phi double [ %a, %entry ]
  %e = landingpad { ptr, i32 }
          cleanup
  br label %loop
loop:
  %s = phi double [ %a, %pad ], [ %r, %loop ]
  %p = fmul contract double %s, %s
  %r = fsub contract double %p, %x
  br label %loop
done:
  ret void
}

; Nor beside a catchswitch. A call in a funclet is a site like any other.
; CHECK-LABEL: @funclet(
; CHECK: %x = phi
; CHECK-NEXT: catchswitch
; CHECK: fneg contract double %x
; CHECK-NEXT: %r = call contract double @llvm.fma.f64(
; CHECK-NEXT: %t = call double @llvm.fma.f64(
define void @funclet(double %a) personality ptr @personality {
entry:
  invoke void @throws() to label %done unwind label %dispatch
dispatch:
  %x = phi double [ %a, %entry ]
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  br label %loop
loop:
  %s = phi double [ %a, %catch ], [ %t, %loop ]
  %p = fmul contract double %s, %s
  %r = fsub contract double %p, %x
  %t = call double @llvm.fmuladd.f64(double %r, double %r, double %a) [ "funclet"(token %pad) ]
  br label %loop
done:
  ret void
}

; CHECK: declare double @llvm.fma.f64(double, double, double)
declare double @llvm.fmuladd.f64(double, double, double)
declare void @throws()
declare i32 @personality(...)
!0 = !{float 2.5}
