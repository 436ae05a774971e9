! REQUIRES: flang, llvm
! Each loop hoists another product of `mix`. If each fused the product that it has left,
! the two loops would round `mix` in two ways.
! RUN: fma-cc --remarks flang-22 -O2 -march=haswell -S %s -o - 2> %t | filecheck %s
! RUN: grep 'moved a copy of this expression out of a loop' %t
! CHECK-LABEL: two_loops_:
! CHECK-NOT: vfm
! CHECK: .Lfunc_end
subroutine two_loops(s, t, p, q, n)
  integer :: n, i
  real(8) :: s, t
  real(8), value :: p, q
  do i = 1, n
    s = mix(p, q, s, q)
  end do
  do i = 1, n
    t = mix(t, q, p, p)
  end do
contains
  real(8) function mix(a, x, b, y)
    real(8), value :: a, x, b, y
    mix = a * x + b * y
  end function
end subroutine
