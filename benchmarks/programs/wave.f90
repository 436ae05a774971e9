! A wave on a membrane, by leapfrog steps and a stencil of the fourth order.
program wave
  implicit none
  integer, parameter :: n = 132
  real(8) :: even(n, n), odd(n, n)
  integer :: i, j, t

  do concurrent (i = 1:n, j = 1:n)
    even(i, j) = exp(-((i - 50)**2 + (j - 70)**2) / 60d0)
  end do
  odd = even
  do t = 1, 6000
    call advance(even, odd, 0.2d0)
    call advance(odd, even, 0.2d0)
  end do
  print '(es20.12)', sum(abs(even))

contains

  ! The new heights take the place of those from the step before.
  subroutine advance(u, other, courant)
    real(8), intent(in) :: u(n, n), courant
    real(8), intent(inout) :: other(n, n)
    real(8) :: near, far
    integer :: i, j

    do j = 3, n - 2
      do i = 3, n - 2
        near = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)
        far = u(i - 2, j) + u(i + 2, j) + u(i, j - 2) + u(i, j + 2)
        other(i, j) = 2 * u(i, j) - other(i, j) + courant**2 / 12 * (16 * near - far - 60 * u(i, j))
      end do
    end do
  end subroutine
end program
