/* sweep FILE PAIRS SIZE,COUNT,SPACING,CALLS,STRIDED_MEMORY,STRIDED_FILE,IN_ROW,ROW...
 *
 * Times each pattern from open to close, through the library and past it, in alternating order.
 * Unless ROW is 0, each rank has IN_ROW regions at the start of every ROW bytes of the file.
 * Prints a line per pair: pattern, access, calls taken, stock seconds, our seconds. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "iorig_aggregation.h"
#include "workload.h"

static const struct functions arms[] = {FUNCTIONS(PMPI), FUNCTIONS(MPI)};

enum access { WRITE, OVERWRITE, READ };
static const char *const accesses[] = {"write", "overwrite", "read"};

static long long calls_taken(void) {
    long long taken, passed_on;
    iorig_aggregation_counts(&taken, &passed_on);
    return taken;
}

static void time_pair(const struct workload *workload, const char *name, int pair,
                      enum access access) {
    double seconds[2];
    long long before = calls_taken();
    for (int turn = 0; turn < 2; turn++) {
        int arm = (turn + pair) & 1;
        if (access == WRITE && workload->rank == 0)
            unlink(workload->path);
        seconds[arm] = workload_run(workload, &arms[arm], access != READ).total;
    }
    if (workload->rank == 0 && pair >= 0)
        printf("%s %s %lld %.9f %.9f\n", name, accesses[access], calls_taken() - before, seconds[0],
               seconds[1]);
}

static void arrange_in_rows(struct workload *workload, int in_row, MPI_Aint row) {
    struct shape shape = workload->shape;
    MPI_Datatype cluster;
    MPI_Type_create_hvector(in_row, (int)shape.size, workload->ranks * (shape.size + shape.spacing),
                            MPI_BYTE, &cluster);
    MPI_Type_free(&workload->file_type);
    MPI_Type_create_resized(cluster, 0, row, &workload->file_type);
    MPI_Type_commit(&workload->file_type);
    MPI_Type_free(&cluster);
}

static void measure(const char *path, int pairs, const char *name) {
    struct shape shape;
    int memory, file, in_row, row;
    sscanf(name, "%" SCNd64 ",%" SCNd64 ",%" SCNd64 ",%" SCNd64 ",%d,%d,%d,%d", &shape.size,
           &shape.count, &shape.spacing, &shape.calls, &memory, &file, &in_row, &row);
    shape.strided_memory = memory;
    shape.strided_file = file;
    struct workload workload = workload_create(shape, path, MPI_INFO_NULL, false);
    if (row)
        arrange_in_rows(&workload, in_row, row);
    workload_fill(&workload, 0);
    for (enum access access = WRITE; access <= OVERWRITE; access++)
        for (int pair = -1; pair < pairs; pair++)
            time_pair(&workload, name, pair, access);
    if (workload.rank == 0)
        unlink(path);
    workload_run(&workload, &arms[1], true);
    workload_blank(&workload);
    workload_run(&workload, &arms[1], false);
    bool wrong = workload_check_memory(&workload, 0);
    check(wrong ? MPI_ERR_IO : MPI_SUCCESS, "verify", name);
    for (int pair = -1; pair < pairs; pair++)
        time_pair(&workload, name, pair, READ);
    workload_free(&workload);
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    for (int i = 3; i < count; i++)
        measure(arguments[1], atoi(arguments[2]), arguments[i]);
    return MPI_Finalize();
}
