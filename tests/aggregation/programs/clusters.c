/* clusters FILE ROWS ROW_BYTES COUNT
 *
 * At the start of each row, the ranks take turns to write COUNT integers each, 8 bytes apart. */
#include <mpi.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    int rank, ranks, rows = atoi(arguments[2]), in_row = atoi(arguments[4]);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Datatype cluster, row;
    MPI_Type_vector(in_row, 1, 2 * ranks, MPI_INT, &cluster);
    MPI_Type_create_resized(cluster, 0, atol(arguments[3]), &row);
    MPI_Type_commit(&row);
    int *zeros = calloc((size_t)rows * (size_t)in_row, sizeof *zeros);
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, arguments[1], MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                  &file);
    MPI_File_set_view(file, rank * 8, MPI_INT, row, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, 0, zeros, rows * in_row, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    free(zeros);
    return MPI_Finalize();
}
