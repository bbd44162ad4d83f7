! Writes a formatted and an unformatted file, and reads the second.
program files
    implicit none
    double precision :: numbers(100000)
    integer :: i
    numbers = 1
    open (10, file='formatted')
    do i = 1, 5000
        write (10, *) i, numbers(i)
    end do
    close (10)
    open (11, file='unformatted', form='unformatted')
    write (11) numbers
    rewind (11)
    read (11) numbers
    close (11)
end program
