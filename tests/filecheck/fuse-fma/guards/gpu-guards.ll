; RUN: fma-opt %s -p 'fuse-fma{assume=contract}' --remarks -o %t 2>&1 | filecheck %s

target triple = "nvptx64-nvidia-cuda"
@shared = external addrspace(3) global [0 x i8]

; As Triton writes it, the maximum comes back from the other threads as an integer.
; CHECK: not rewritten: guard maximum:
define float @softmax(float %x, float %y, float %scale, ptr addrspace(3) %other) {
  %p = fmul float %x, %scale
  %q = fmul float %y, %scale
  %own = call float @llvm.maxnum.f32(float %p, float %q)
  store float %own, ptr addrspace(3) @shared
  call void @llvm.nvvm.barrier0()
  %bits = load i32, ptr addrspace(3) @shared
  %max = bitcast i32 %bits to float
  %r = fsub float %p, %max
  ret float %r
}

; CHECK: not rewritten: guard edge:
define float @root(float %a, float %b, float %c) {
  %p = fmul float %a, %a
  %q = fmul float %b, %c
  %d = fsub float %p, %q
  %r = call float @llvm.nvvm.sqrt.approx.f(float %d)
  ret float %r
}
