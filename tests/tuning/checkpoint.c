/* Writes a checkpoint as many applications do: a record from each rank in turn, collectively,
 * through a file view. It sets no hint, and prints its time. */
#include <mpi.h>
#include <stdio.h>

enum { RECORD_BYTES = 64, RECORDS = 32768 };

int main(int argc, char **argv) {
    static char records[RECORDS][RECORD_BYTES];
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc != 2) {
        fprintf(stderr, "usage: checkpoint FILE\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }

    MPI_Datatype own;
    MPI_Type_vector(RECORDS, RECORD_BYTES, RECORD_BYTES * ranks, MPI_BYTE, &own);
    MPI_Type_commit(&own);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, (MPI_Offset)rank * RECORD_BYTES, MPI_BYTE, own, "native",
                      MPI_INFO_NULL);

    MPI_Barrier(MPI_COMM_WORLD);
    double began = MPI_Wtime();
    MPI_File_write_all(file, records, sizeof records, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        printf("checkpoint took %.6f s\n", MPI_Wtime() - began);
    }

    MPI_File_close(&file);
    MPI_Type_free(&own);
    MPI_Finalize();
    return 0;
}
