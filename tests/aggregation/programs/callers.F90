! callers FILE: ranks take turns writing integers, so that the file counts 0, 1, 2...
! Built once for each of MPI's Fortran interfaces.
program callers
#if defined(F08)
  use mpi_f08
  implicit none
  type(MPI_File) :: file
  type(MPI_Datatype) :: spaced, absolute
  type(MPI_Status) :: status
#else
#if defined(MODULE)
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: file, spaced, absolute, status(MPI_STATUS_SIZE)
#endif
  integer, parameter :: n = 600
  integer :: rank, ranks, error, moved, i, values(n)
  integer, volatile :: back(n)
  integer(MPI_OFFSET_KIND) :: start, half = n / 2, zero = 0
  integer(MPI_ADDRESS_KIND) :: lower = 0, extent, address(1)
  character(4096) :: path

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call get_command_argument(1, path)
  values = [(i * ranks + rank, i = 0, n - 1)]
  extent = 4 * ranks
  start = 4 * rank
  call MPI_Type_create_resized(MPI_INTEGER, lower, extent, spaced, error)
  call MPI_Type_commit(spaced, error)

  call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, error)
  call MPI_File_set_view(file, start, MPI_INTEGER, spaced, 'native', MPI_INFO_NULL, error)
  call MPI_File_write_all(file, values, n / 2, MPI_INTEGER, status, error)
  call MPI_Get_count(status, MPI_INTEGER, moved, error)
  if (moved /= n / 2) error stop 'wrong count'
  call MPI_File_write_at_all(file, half, values(n / 2 + 1:), n / 2, MPI_INTEGER, MPI_STATUS_IGNORE, error)
#if defined(F08)
  call MPI_File_sync(file)
#else
  call MPI_File_sync(file, error)
#endif

  back = -1
  call MPI_Get_address(back, address(1), error)
  call MPI_Type_create_hindexed(1, [n / 2], address, MPI_INTEGER, absolute, error)
  call MPI_Type_commit(absolute, error)
  call MPI_File_read_at_all(file, zero, MPI_BOTTOM, 1, absolute, status, error)
  call MPI_File_read_all(file, back(n / 2 + 1:), n / 2, MPI_INTEGER, status, error)
  if (error /= MPI_SUCCESS .or. any(back /= values)) error stop 'wrong data'
  call MPI_File_close(file, error)
  if (file /= MPI_FILE_NULL) error stop 'still open'
  call MPI_Finalize(error)
end program
