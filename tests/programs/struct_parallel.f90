! Like struct_parallel.c, in Fortran, and loops without a condition.
subroutine stencil(a, b, n)
  real(8) :: a(n, n), b(n, n)
  !$omp parallel do
  do j = 2, n - 1 ! /* depth 1 */
    do i = 2, n - 1 ! /* depth 2 */
      a(i, j) = b(i - 1, j) + b(i + 1, j)
    end do
  end do
end subroutine

subroutine columns(a, b, n)
  real(8) :: a(n, n), b(n, n)
  !$OMP PARALLEL DO &
  !$OMP   SHARED(a, b)
  DO j = 1, n ! /* depth 1 */
    a(:, j) = a(:, j) * b(:, j) ! /* depth 2 */
  ENDDO
  !$omp end parallel do
  !$omp parallel do schedule(dynamic)
  do j = 1, n ! /* depth 1 */
    call notify(a(j, j))
  end do
end subroutine

subroutine chunks(a, b, n)
  real(8) :: a(n, n), b(n, n)
  !$omp parallel do schedule(dynamic)
  do j = 1, n ! /* depth 1 */
    a(:, j) = a(:, j) * b(:, j) ! /* depth 2 */
  end do
end subroutine

subroutine endless(x, n)
  real(8) :: x, done
  outer: do ! /* depth 1 */
    call say('end do; do', x)
    done = max(x, 1d0)
    if (done > n) exit outer
  end do outer
  do i = 1, & ! /* depth 1 */
      n
    call count(i)
  end do
end subroutine

subroutine three_deep(a, b, n)
  real(8) :: a(:, :, :), b(:, :, :)
  !$omp parallel do private(i, j)
  do k = 2, n - 1 ! /* depth 1 */
    do j = 2, n - 1 ! /* depth 2 */
      do i = 2, n - 1 ! /* depth 3 */
        a(i, j, k) = b(i - 1, j, k) + b(i + 1, j, k)
      end do
    end do
  end do
end subroutine

subroutine two_in_a_region(a, b, n, t)
  real(8) :: a(n, n), b(n, n), t
  !$omp parallel private(i)
  !$omp do schedule(dynamic)
  do j = 2, n - 1 ! /* depth 1 */
    do i = 2, n - 1 ! /* depth 2 */
      a(i, j) = b(i - 1, j) + b(i + 1, j)
    end do
  end do
  !$omp do
  do j = 2, n - 1 ! /* depth 1 */
    do i = 2, n - 1 ! /* depth 2 */
      b(i, j) = a(i, j) * t
    end do
  end do
  !$omp end parallel
end subroutine

subroutine multiply(a, b, c, n)
  real(8) :: a(n, n), b(n, n), c(n, n)
  do j = 1, n ! /* depth 1 */
    do k = 1, n ! /* depth 2 */
      do i = 1, n ! /* depth 3 */
        c(i, j) = c(i, j) + a(i, k) * b(k, j)
      end do
    end do
  end do
end subroutine
