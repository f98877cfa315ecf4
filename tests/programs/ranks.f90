! Each rank gives three integers to a reduction.
program ranks
  use mpi
  integer :: error, mine(3) = 1, total(3)
  call MPI_Init(error)
  call MPI_Allreduce(mine, total, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  if (any(total /= 4)) error stop
  call MPI_Finalize(error)
end program
