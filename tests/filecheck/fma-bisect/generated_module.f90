! A source is compiled again when a module that it uses has changed, however the USE is written.
! RUN: rm -rf %t.* && mkdir %t.in && cd %t.in
! RUN: printf 'program g\nreal(8), volatile :: a = 0.1d0, b = 10, c = -1\nreal(8) :: r\nr = a * b + c\nprint *, "module tab; real(8), parameter :: z =", r, "; end"\nend\n' > g.f90
! RUN: echo 'set -e; fma-cc gfortran -O2 g.f90 -o g; ./g > tab.f90; fma-cc gfortran -O2 -ffree-line-length-none -c tab.f90; fma-cc gfortran -O2 $1 -o t; ./t' > build.sh
! RUN: printf 'program t\nuse tab\nif (z /= 0) error stop\nend\n' > plain.f90; fma-bisect -- sh build.sh plain.f90 | grep g.f90:4
! RUN: fma-bisect -- sh build.sh %s | grep g.f90:4
! RUN: sed 's/gfortran/flang-22 -march=haswell/g; s/-ffree-line-length-none//' build.sh > flang.sh; rm tab.mod
! RUN: fma-bisect -- sh flang.sh %s | grep g.f90:4
program t
  use iso_fortran_env; use tab
  if (z /= 0) error stop
end
! REQUIRES: gcc, flang, haswell
