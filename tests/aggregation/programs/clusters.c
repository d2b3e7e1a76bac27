/* clusters FILE ROWS ROW_BYTES COUNT ARRAY
 *
 * At the start of each row, the ranks take turns to write COUNT integers each, 8 bytes apart. An
 * array of ARRAY integers from each rank follows. They read all that back, and exit with 1 if it
 * differs. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static MPI_File open_with_view(const char *path, int rank, MPI_Datatype row) {
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, rank * 8, MPI_INT, row, "native", MPI_INFO_NULL);
    return file;
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    int rank, ranks, in_row = atoi(arguments[4]), array = atoi(arguments[5]);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Datatype parts[] = {MPI_DATATYPE_NULL, MPI_INT}, both, row;
    MPI_Type_vector(in_row, 1, 2 * ranks, MPI_INT, &parts[0]);
    MPI_Aint starts[] = {0, 8 * in_row * ranks + (4 * array - 8) * rank};
    MPI_Type_create_struct(array ? 2 : 1, (int[]){1, array}, starts, parts, &both);
    MPI_Type_create_resized(both, 0, atol(arguments[3]), &row);
    MPI_Type_commit(&row);
    int length = atoi(arguments[2]) * (in_row + array);
    int *written = calloc(2 * (size_t)length, sizeof *written), *read = written + length;
    for (int i = 0; i < length; i++)
        written[i] = 1 + i * ranks + rank;

    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File file = open_with_view(arguments[1], rank, row);
    MPI_File_write_at_all(file, 0, written, length, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    file = open_with_view(arguments[1], rank, row);
    MPI_File_read_at_all(file, 0, read, length, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    int differs = memcmp(written, read, (size_t)length * sizeof *read) != 0;
    free(written);
    MPI_Finalize();
    return differs;
}
