program test
  real(8), volatile :: a = 0.1d0, b = 10, c = 1
  real(8) :: gap, near
  near = a * a + c
  gap = (a * b) - c ! CULPRIT
  if (gap /= 0 .or. near < 1) error stop
end
