! Known traffic on two ranks, through mpif.h (BINDING=1), `use mpi` (2) or `use mpi_f08` (3).
program ring
  use iso_c_binding, only: c_int
#if BINDING == 3
  use mpi_f08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif
#if BINDING == 2
  use mpi
#endif
  implicit none
#if BINDING == 1
  include 'mpif.h'
#endif
  integer :: rank, step, error, sums(3)
  double precision :: sent(10), got(20)
  HANDLE(MPI_Comm) :: reversed
  HANDLE(MPI_Request) :: requests(2)
  interface
    integer(c_int) function usleep(microseconds) bind(c)
      import :: c_int
      integer(c_int), value :: microseconds
    end function
  end interface

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, error)
  sent = 1
  do step = 1, 5
    call MPI_Irecv(got, 20, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 0, reversed, requests(1), error)
    call MPI_Isend(sent, 9 + rank, MPI_DOUBLE_PRECISION, rank, 0, reversed, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  end do
  if (rank == 1) error = usleep(250000)
  sums = rank + 1
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, sums, 1, MPI_INTEGER, reversed, error)
  if (sums(1) /= 2 .or. sums(2) /= 1) stop 1
  call MPI_Comm_free(reversed, error)
  call MPI_Finalize(error)
end program
