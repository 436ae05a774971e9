! REQUIRES: flang, llvm
! Flang gives a statement one place. A hoisted multiply that was only a factor holds back no site.
! RUN: fma-cc flang-22 -O2 -march=haswell -S %s -o - | filecheck %s
! CHECK-LABEL: two_steps_:
! CHECK: vfmadd
subroutine two_steps(u, v, dt, c, n)
  integer :: n
  real(8) :: u(n), v(n)
  real(8), value :: dt, c
  call step(u, v, dt, c)
  call step(v, u, c, c + dt)
contains
  subroutine step(a, b, dt, c)
    real(8) :: a(n), b(n)
    real(8), value :: dt, c
    integer :: i
    do i = 1, n
      a(i) = a(i) + dt * c * (b(i) + b(i) * (a(i) + b(i) * (a(i) + b(i) * a(i))))
    end do
  end subroutine
end subroutine
