# Each transfer is written or read by PDI's decl_hdf5 plugin. PDI 0.5.1 and 1.x share every key here.
# With one segment, the file has the layout of IOR's HDF5 backend.
logging:
  level: warn
metadata:
  ts: int64
  access: int
  offset: int64
  file_size: int64
  communicator: MPI_Comm
data:
  buffer: {type: array, subtype: int64, size: $ts / 8}
plugins:
  mpi:
  decl_hdf5:
    # The backend puts the test file's name here.
    file: ${path}
    communicator: $communicator
    # 0.5.1 takes the shape from here for reading too.
    datasets:
      Dataset-0000.0000: {type: array, subtype: int64, size: $file_size / 8}
    # Without `when`, 1.x opens the file for both items at each transfer.
    write:
      buffer:
        when: $access = 0
        dataset: Dataset-0000.0000
        dataset_selection: {size: [$ts / 8], start: [$offset / 8]}
    read:
      buffer:
        when: $access > 0
        dataset: Dataset-0000.0000
        dataset_selection: {size: [$ts / 8], start: [$offset / 8]}
