! As struct_vectors.c.
module kernels
contains
  subroutine triad(a, b, c, s, n)
    integer :: n, i
    real(8) :: a(n), b(n), c(n), s
    do i = 1, n
      a(i) = b(i) + s * c(i) ! /* depth 1 */
    end do
    call use(s)
  end subroutine

  subroutine smooth(a, b, n, m)
    integer :: n, m, i, j
    real :: a(n, m), b(n, m)
    do j = 2, m - 1
      do i = 2, n - 1
        a(i, j) = b(i - 1, j) + b(i + 1, j) + b(i, j - 1) ! /* depth 2 */
      end do
      call note(j) ! /* depth 1 */
    end do
  end subroutine

  subroutine sweep(a, n)
    integer :: n, i
    real(8) :: a(n)
    do i = 2, n
      a(i) = abs(a(i) - a(i - 1) * 0.5d0) ! /* depth 1 */
    end do
  end subroutine
end module
