/* formats HDF5_FILE NETCDF_FILE: an ordinary program, which knows nothing of the library. Each rank
 * writes and reads every few columns of a grid, and some columns are left to the fill value. */
#include <hdf5.h>
#include <pnetcdf.h>
#include <string.h>

#include "expect.h"

enum { ROWS = 96, COLUMNS = 50 };

static int rank, ranks, values[ROWS * COLUMNS], back[ROWS * COLUMNS];

static void through_hdf5(const char *path) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t grid = H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS * (hsize_t)(ranks + 1)}, NULL);
    hid_t memory = H5Screate_simple(1, (hsize_t[]){ROWS * COLUMNS}, NULL);
    for (int chunked = 0; chunked < 2; chunked++) {
        hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
        H5Pset_obj_track_times(creation, 0);
        H5Pset_fill_value(creation, H5T_NATIVE_INT, &(int){-7});
        if (chunked)
            H5Pset_chunk(creation, 2, (hsize_t[]){40, 64});
        hid_t set = H5Dcreate2(file, chunked ? "chunked" : "plain", H5T_NATIVE_INT, grid,
                               H5P_DEFAULT, creation, H5P_DEFAULT);
        H5Sselect_hyperslab(grid, H5S_SELECT_SET, (hsize_t[]){0, (hsize_t)rank},
                            (hsize_t[]){1, (hsize_t)ranks + 1}, (hsize_t[]){ROWS, COLUMNS}, NULL);
        memset(back, 0, sizeof back);
        EXPECT(H5Dwrite(set, H5T_NATIVE_INT, memory, grid, transfer, values) >= 0 &&
                   H5Dread(set, H5T_NATIVE_INT, memory, grid, transfer, back) >= 0 &&
                   !memcmp(values, back, sizeof back),
               "HDF5, rank %d", rank);
        H5Dclose(set);
        H5Pclose(creation);
    }
    H5Pclose(access);
    EXPECT(H5Fclose(file) >= 0, "%s", path);
}

static void through_pnetcdf(const char *path) {
    int file, dimensions[2], variables[2];
    EXPECT(ncmpi_create(MPI_COMM_WORLD, path, NC_64BIT_DATA, MPI_INFO_NULL, &file) == NC_NOERR,
           "%s", path);
    ncmpi_set_fill(file, NC_FILL, NULL);
    ncmpi_def_dim(file, "rows", ROWS, &dimensions[0]);
    ncmpi_def_dim(file, "columns", COLUMNS * (ranks + 1), &dimensions[1]);
    ncmpi_def_var(file, "integers", NC_INT, 2, dimensions, &variables[0]);
    ncmpi_def_var(file, "doubles", NC_DOUBLE, 2, dimensions, &variables[1]);
    ncmpi_enddef(file);
    MPI_Offset start[] = {0, rank}, count[] = {ROWS, COLUMNS}, stride[] = {1, ranks + 1};
    for (int i = 0; i < 2; i++) {
        memset(back, 0, sizeof back);
        EXPECT(ncmpi_put_vars_int_all(file, variables[i], start, count, stride, values) ==
                       NC_NOERR &&
                   ncmpi_get_vars_int_all(file, variables[i], start, count, stride, back) ==
                       NC_NOERR &&
                   !memcmp(values, back, sizeof back),
               "PnetCDF, rank %d", rank);
    }
    EXPECT(ncmpi_close(file) == NC_NOERR, "%s", path);
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        values[i] = i * ranks + rank;
    through_hdf5(arguments[1]);
    through_pnetcdf(arguments[2]);
    return MPI_Finalize();
}
