! The conjugate gradient method on a dense, positive definite matrix.
program conjugate_gradient
  implicit none
  integer, parameter :: n = 200
  real(8) :: a(n, n), b(n), total
  integer :: i, j, round

  do concurrent (i = 1:n, j = 1:n)
    a(i, j) = 1d0 / (1 + abs(i - j))
  end do
  total = 0
  do round = 1, 170
    b = [(sin(real(i * round, 8)), i = 1, n)]
    total = total + norm2(solution(b))
  end do
  print '(es20.12)', total

contains

  function solution(b) result(x)
    real(8), intent(in) :: b(n)
    real(8) :: x(n), r(n), p(n), q(n), step, squared, previous
    integer :: iteration, j

    x = 0
    r = b
    p = r
    squared = dot_product(r, r)
    do iteration = 1, 30
      do j = 1, n
        q(j) = dot_product(a(:, j), p)
      end do
      step = squared / dot_product(p, q)
      x = x + step * p
      r = r - step * q
      previous = squared
      squared = dot_product(r, r)
      p = r + squared / previous * p
    end do
  end function
end program
