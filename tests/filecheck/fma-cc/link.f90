! A keep list holds through Flang's LTO.
! REQUIRES: flang, llvm, lld
! RUN: echo %s:9 > %t.keep
! RUN: fma-cc -p fuse-fma --keep %t.keep flang-22 --target=x86_64-linux-gnu -O2 -march=haswell -fPIC -flto -c %s -o %t.o
! RUN: ld.lld-22 -shared %t.o -o %t.so && llvm-objdump-22 -d %t.so | filecheck %s

! CHECK: <kept_>:
subroutine kept(a, x, y)
  y = a * x + y
end
! CHECK-NOT: vfm
! CHECK: <open_>:
! CHECK: vfmadd
subroutine open(a, x, y)
  y = a * x + y
end
