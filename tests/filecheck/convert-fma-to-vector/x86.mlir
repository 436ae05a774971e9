// RUN: fma-opt %s -t x86-asm -p 'fuse-fma,convert-fma-to-vector,convert-func-to-x86-func,convert-vector-to-x86{arch=avx2},convert-ptr-to-x86{arch=avx2},reconcile-unrealized-casts,canonicalize,x86-allocate-registers' | filecheck %s

// CHECK: vmovupd [[X:ymm[0-9]+]]
// CHECK: vmovupd [[Y:ymm[0-9]+]]
// CHECK-NEXT: vfmadd231pd [[Y]], [[X]], [[X]]
func.func @f(%a: !ptr_xdsl.ptr, %c: !ptr_xdsl.ptr) {
  %x = ptr_xdsl.load %a : !ptr_xdsl.ptr -> vector<4xf64>
  %y = ptr_xdsl.load %c : !ptr_xdsl.ptr -> vector<4xf64>
  %p = arith.mulf %x, %x : vector<4xf64>
  %r = arith.addf %p, %y : vector<4xf64>
  ptr_xdsl.store %r, %c : vector<4xf64>, !ptr_xdsl.ptr
  return
}
