subroutine update(n, a, x, y, z, total)
  integer :: n, i
  real(8) :: a, x(:), y(n), total
  complex(8) :: z
  y = y - a * x
  do i = 1, n
    total = total + (x(i) * y(i)) + a * x(i)
  end do
  z = z * z + a
  print *, a * total - 1 / sqrt(a)
end subroutine
