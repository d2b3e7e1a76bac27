/* iorig-mdbench: mdtest's workload on files and its text output, for the flags that our recipes
 * use. */
#include "mdbench.h"

int rank;
MPI_Comm testComm;

static int run(int argc, char **argv) {
    testComm = MPI_COMM_WORLD;
    MPI_Comm_rank(testComm, &rank);
    settings chosen;
    if (!read_settings(&chosen, argc, argv))
        return EXIT_BAD_INPUT;
    bool *on_first_node = iorig_allocate((size_t)chosen.layout.tasks * sizeof(bool));
    MPI_Gather(&chosen.layout.on_first_node, 1, MPI_C_BOOL, on_first_node, 1, MPI_C_BOOL, 0,
               testComm);
    if (rank == 0)
        print_header(&chosen, on_first_node, argc, argv);
    free(on_first_node);
    results measured = run_phases(&chosen);
    if (rank == 0)
        print_summary(&chosen, &measured);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    if (asks_for_help(argc, argv)) {
        print_help();
        return EXIT_SUCCESS;
    }
    MPI_Init(&argc, &argv);
    int status = run(argc, argv);
    MPI_Finalize();
    return status;
}
