! Parentheses around a product are how Fortran authors ask for it to be rounded first.
! fma-cc should leave such a product out of any FMA.
! RUN: fma-cc -p fuse-fma flang-22 -O2 -march=haswell -S %s -o %t.s
! RUN: grep -q vmulsd %t.s && ! grep -E 'vfn?m(add|sub)' %t.s
real(8) function turned(x, y, c, s)
  real(8), intent(in) :: x, y, c, s
  turned = (x * c) + (y * s)
end function
! REQUIRES: llvm, flang
