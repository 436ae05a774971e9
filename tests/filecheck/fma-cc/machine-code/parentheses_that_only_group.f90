! Parentheses count around a product that is added, also negated, squared or in an array.
! REQUIRES: llvm, flang
! RUN: fma-cc -p fuse-fma flang-22 --target=x86_64-linux-gnu -O2 -march=haswell -S %s -o - | filecheck %s

! CHECK-LABEL: kept_:
! CHECK-NOT: vf{{n?}}m
subroutine kept(n, x, y, c, w)
  real(8) :: x(n), y(n), c, w
  y = (x * c) + y
  w = c - &
    (-(w * c))
  c = (c**2) + w
end

! CHECK-LABEL: grouped_:
! CHECK: vfmadd
! CHECK: vfmadd
subroutine grouped(a, b, c)
  real(8) :: a, b, c
  a = (a * b) * c + c
  b = (b * c + a)
end
