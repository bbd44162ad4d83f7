! Relaxes a temperature grid in a module procedure, on OpenMP threads, and prints its sum.
module heat
  implicit none
contains
  subroutine relax(old, new)
    real(8), intent(in) :: old(:, :)
    real(8), intent(inout) :: new(:, :)
    integer :: i, j
    !$omp parallel do private(i)
    do j = 2, size(old, 2) - 1
      do i = 2, size(old, 1) - 1
        new(i, j) = sqrt(old(i - 1, j) * old(i + 1, j)) / 2 + (old(i, j - 1) + old(i, j + 1)) / 4
      end do
    end do
  end subroutine
end module

program plate
  use heat
  implicit none
  real(8), allocatable :: a(:, :), b(:, :)
  integer :: step
  allocate (a(800, 800), source=1d0)
  a(:, 1) = 100
  b = a
  do step = 1, 80
    call relax(a, b)
    call relax(b, a)
  end do
  print '(a, f16.4)', 'sum', sum(a)
end program
