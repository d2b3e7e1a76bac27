#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "preload.h"
#include "report.h"

static const struct functions functions = FUNCTIONS(MPI);

/* With one node, or one rank on each, the two layouts are the same. */
static const char *rank_layout(MPI_Comm node, int nodes) {
    int rank, local, first;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_rank(node, &local);
    MPI_Allreduce(&rank, &first, 1, MPI_INT, MPI_MIN, node);
    int fits[] = {rank == first + local, rank == first + local * nodes};
    MPI_Allreduce(MPI_IN_PLACE, fits, 2, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    if (fits[0])
        return fits[1] ? "block and cyclic" : "block";
    return fits[1] ? "cyclic" : "irregular";
}

static struct job describe_job(const struct options *options) {
    struct job job = {.options = options};
    MPI_Comm node;
    int local;
    MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &job.ranks_on_first_node);
    MPI_Comm_rank(node, &local);
    job.nodes = local == 0;
    MPI_Allreduce(MPI_IN_PLACE, &job.nodes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    job.layout = rank_layout(node, job.nodes);
    MPI_Comm_free(&node);
    return job;
}

/* If an old file stays, the check of the new one's size and data still holds. */
static void remove_file(const struct workload *workload) {
    if (workload->rank == 0)
        MPI_File_delete(workload->path, MPI_INFO_NULL);
}

static bool is_right(const struct workload *workload, const char *access, int64_t wrong) {
    if (wrong && workload->rank == 0)
        printf("WARNING: incorrect data on %s (%" PRId64 " errors found).\n", access, wrong);
    return wrong == 0;
}

static bool measure(const struct job *job, const struct workload *workload, char **arguments) {
    struct series writes = {.access = "write"}, reads = {.access = "read"};
    bool reports = workload->rank == 0, right = true;
    if (reports)
        report_start(job, arguments);
    for (int repetition = 0; repetition < job->options->repetitions; repetition++) {
        remove_file(workload);
        workload_fill(workload, repetition);
        struct times written = workload_run(workload, &functions, true);
        workload_blank(workload);
        if (job->options->evict)
            workload_evict(workload);
        struct times read = workload_run(workload, &functions, false);
        if (reports) {
            report_phase(job, &writes, written);
            report_phase(job, &reads, read);
        }
        /* After the timed read, whose caches this would warm. */
        right &= is_right(workload, "write", workload_check_file(workload, repetition));
        right &= is_right(workload, "read", workload_check_memory(workload, repetition));
    }
    if (!job->options->keep)
        remove_file(workload);
    if (reports)
        report_end(job, &writes, &reads);
    return right;
}

static int run(const struct options *options, char **arguments) {
    if (options->aggregate)
        preload_library(arguments);
    MPI_Init(NULL, NULL);
    struct job job = describe_job(options);
    MPI_Info info = options_info(options);
    struct workload workload = workload_create(options->shape, options->path, info, options->sync);
    bool right = measure(&job, &workload, arguments);
    workload_free(&workload);
    MPI_Info_free(&info);
    fflush(stdout);
    MPI_Finalize();
    return right ? 0 : 1;
}

int main(int count, char **arguments) {
    struct options options = options_parse(count, arguments);
    switch (options.action) {
    case RUN:
        return run(&options, arguments);
    case SHOW_HELP:
        fputs(usage, stdout);
        return 0;
    case SHOW_VERSION:
        puts("iorig-hpio " VERSION);
        return 0;
    case SHOW_LIBRARY: {
        char *path = library_path();
        puts(path);
        free(path);
        return 0;
    }
    case REFUSE:
        fprintf(stderr, "iorig-hpio: %s\n", options.complaint);
    }
    return 2;
}
