/* iorig-bench: IOR's workload and text output, for the flags that our recipes use. */
#include "engine.h"

int rank, rankOffset;
MPI_Comm testComm;

static int run(command_line *line, int argc, char **argv) {
    IOR_param_t *params = &line->params;
    params->testComm = testComm = MPI_COMM_WORLD;
    MPI_Comm_rank(testComm, &rank);
    if (!parse_arguments(line, argc, argv))
        return EXIT_BAD_INPUT;
    rank_layout layout = survey_machine();
    params->numTasks = layout.tasks;
    params->numNodes = layout.nodes;
    params->numTasksOnNode0 = layout.tasks_on_first_node;
    params->tasksBlockMapping = layout.in_blocks;

    int status = EXIT_BAD_INPUT;
    if (validate(params) && load_hints(params)) {
        if (rank == 0)
            print_header(params, argc, argv);
        status = run_benchmark(params) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    free_hints();
    if (params->backend->finalize != NULL)
        params->backend->finalize();
    return status;
}

int main(int argc, char **argv) {
    command_line line;
    describe_options(&line);
    int status = EXIT_SUCCESS;
    if (asks_for_help(argc, argv)) {
        print_help(&line);
    } else {
        MPI_Init(&argc, &argv);
        status = run(&line, argc, argv);
        MPI_Finalize();
    }
    free_options(&line);
    return status;
}
