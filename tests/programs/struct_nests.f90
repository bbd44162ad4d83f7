! Like struct_nests.c, in Fortran.
module solver
  implicit none
contains
  subroutine relax(grid, next, n, m)
    integer, intent(in) :: n, m
    real(8), intent(in) :: grid(n, m)
    real(8), intent(out) :: next(n, m)
    integer :: i, j
    do j = 2, m - 1 ! /* in solver::relax */
      do i = 2, n - 1 ! /* in solver::relax * */
        next(i, j) = 0.25d0 * (grid(i - 1, j) + grid(i + 1, j))
        next(i, j) = next(i, j) + 0.25d0 * (grid(i, j - 1) + grid(i, j + 1))
      end do
      call notify(j)
    end do
  end subroutine

  function halvings(start) result(count)
    real(8), intent(in) :: start
    real(8) :: x
    integer :: count
    x = start
    count = 0
    do while (x > 1) ! /* in solver::halvings */
      x = x / 2
      count = count + 1
    end do
  end function
end module

subroutine search(values, n, found)
  implicit none
  integer, intent(in) :: n, values(n)
  integer, intent(out) :: found
  integer :: i
  found = 0
  do i = 1, n, 3 ! /* in search */
    if (values(i) < 0) exit
    if (mod(values(i), 2) == 0) cycle
    found = found + values(i)
  end do
end subroutine
