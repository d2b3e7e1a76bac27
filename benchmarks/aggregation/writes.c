/* writes FILE TIMES REGION_SIZE REGIONS SPACING
 *
 * Writes a new file and syncs it, again and again, and prints the seconds from open to close. It
 * never reads, so every lock that is taken meanwhile is a write's. With 0 times, it checks FILE. */
#include <stdio.h>
#include <stdlib.h>

#include "workload.h"

int main(int count, char **arguments) {
    static const struct functions functions = FUNCTIONS(MPI);
    MPI_Init(&count, &arguments);
    struct shape shape = {.size = atoi(arguments[3]),
                          .count = atoi(arguments[4]),
                          .spacing = atoi(arguments[5]),
                          .calls = 1,
                          .strided_file = true};
    char path[4096];
    struct workload workload = workload_create(shape, path, MPI_INFO_NULL, true);
    workload_fill(&workload, 0);
    for (int turn = 0; turn < atoi(arguments[2]); turn++) {
        /* Removing a file takes locks too, so the caller does that. */
        snprintf(path, sizeof path, "%s.%d", arguments[1], turn);
        double seconds = workload_run(&workload, &functions, true).total;
        if (workload.rank == 0)
            printf("%.6f\n", seconds);
    }
    if (!atoi(arguments[2])) {
        workload.path = arguments[1];
        check(workload_check_file(&workload, 0) ? MPI_ERR_IO : MPI_SUCCESS,
              "find what was written in", workload.path);
    }
    workload_free(&workload);
    return MPI_Finalize();
}
