! A loop that runs 7 times, and a region in which one thread waits for a lock.
program regions
    use omp_lib
    implicit none
    integer :: i, step, total
    integer(omp_lock_kind) :: lock
    total = 0
    do step = 1, 7
        !$omp parallel do num_threads(3) reduction(+:total) ! /* loop */
        do i = 1, 100
            total = total + i
        end do
    end do
    call omp_init_lock(lock)
    !$omp parallel num_threads(2) ! /* locked */
    if (omp_get_thread_num() == 0) call omp_set_lock(lock)
    !$omp barrier
    if (omp_get_thread_num() == 0) call linger()
    if (omp_get_thread_num() == 1) call omp_set_lock(lock) ! /* lock */
    call omp_unset_lock(lock)
    !$omp end parallel
    print '(i0)', total
contains
    subroutine linger()
        double precision :: start
        start = omp_get_wtime()
        do while (omp_get_wtime() < start + 0.1d0)
        end do
    end subroutine
end program
