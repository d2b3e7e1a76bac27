#include "stonewall.h"

#include "iorig-backend.h"
#include "machine.h"

stonewall compare_progress(long long own, double start) {
    stonewall reached;
    MPI_Allreduce(&own, &reached.most, 1, MPI_LONG_LONG, MPI_MAX, testComm);
    reached.seconds = now() - start;
    MPI_Allreduce(&own, &reached.fewest, 1, MPI_LONG_LONG, MPI_MIN, testComm);
    MPI_Allreduce(&own, &reached.total, 1, MPI_LONG_LONG, MPI_SUM, testComm);
    return reached;
}

void store_status(const char *path, long long count) {
    if (rank != 0)
        return;
    FILE *file = fopen(path, "w");
    if (file == NULL || fprintf(file, "%lld", count) < 0 || fclose(file) != 0)
        iorig_fail_call("write", path, errno);
}

long long load_status(const char *path, long long most) {
    long long count = 0;
    FILE *file = rank == 0 ? fopen(path, "r") : NULL;
    if (file != NULL) {
        if (fscanf(file, "%lld", &count) != 1)
            count = 0;
        fclose(file);
    }
    MPI_Bcast(&count, 1, MPI_LONG_LONG, 0, testComm);
    if (count >= 1 && count <= most)
        return count;
    iorig_refuse("could not read a count from 1 to %lld in the stonewalling status file \"%s\"",
                 most, path);
    return 0;
}
