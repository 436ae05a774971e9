! LU factorisation by columns, with partial pivoting.
program lu
  implicit none
  integer, parameter :: n = 250
  real(8) :: original(n, n), a(n, n), log_determinants
  integer :: i, j, round

  do concurrent (i = 1:n, j = 1:n)
    original(i, j) = sin(real(i * i + 3 * i * j + j, 8))
  end do
  log_determinants = 0
  do round = 1, 60
    a = original
    a(1, 1) = round
    call factorise(n, a)
    log_determinants = log_determinants + sum([(log(abs(a(i, i))), i = 1, n)])
  end do
  print '(es20.12)', log_determinants

contains

  subroutine factorise(n, a)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n, n)
    real(8) :: row(n), factor
    integer :: i, j, k, pivot

    do k = 1, n - 1
      pivot = k - 1 + maxloc(abs(a(k:, k)), 1)
      row = a(pivot, :)
      a(pivot, :) = a(k, :)
      a(k, :) = row
      a(k + 1:, k) = a(k + 1:, k) / row(k)
      do j = k + 1, n
        factor = a(k, j)
        do i = k + 1, n
          a(i, j) = a(i, j) - a(i, k) * factor
        end do
      end do
    end do
  end subroutine
end program
