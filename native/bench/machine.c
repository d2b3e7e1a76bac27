#include "machine.h"

#include <math.h>
#include <time.h>

#include "iorig-backend.h"

enum { CLOCK_PROBES = 8 };

static double clock_correction;

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec + clock_correction;
}

static void tell_time(MPI_Comm leaders, int nodes) {
    for (int node = 1; node < nodes; node++) {
        for (int probe = 0; probe < CLOCK_PROBES; probe++) {
            MPI_Recv(NULL, 0, MPI_BYTE, node, 0, leaders, MPI_STATUS_IGNORE);
            double time = now();
            MPI_Send(&time, 1, MPI_DOUBLE, node, 0, leaders);
        }
    }
}

/* The quickest round trip bounds the error best. */
static double ask_time(MPI_Comm leaders) {
    double quickest = INFINITY, correction = 0;
    for (int probe = 0; probe < CLOCK_PROBES; probe++) {
        double asked = now(), answer;
        MPI_Sendrecv(NULL, 0, MPI_BYTE, 0, 0, &answer, 1, MPI_DOUBLE, 0, 0, leaders,
                     MPI_STATUS_IGNORE);
        double trip = now() - asked;
        if (trip < quickest) {
            quickest = trip;
            correction = answer - (asked + trip / 2);
        }
    }
    return correction;
}

rank_layout survey_machine(void) {
    rank_layout layout;
    MPI_Comm node, leaders;
    int node_rank, leader = rank;
    MPI_Comm_size(testComm, &layout.tasks);
    MPI_Comm_split_type(testComm, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank);
    MPI_Bcast(&leader, 1, MPI_INT, 0, node);

    int counts[] = {node_rank == 0, leader == 0, rank == 1 && leader == 0};
    MPI_Allreduce(MPI_IN_PLACE, counts, 3, MPI_INT, MPI_SUM, testComm);
    layout.nodes = counts[0];
    layout.tasks_on_first_node = counts[1];
    layout.in_blocks = counts[2];
    layout.on_first_node = leader == 0;

    /* Ranks on one node read the same clock, so one of them aligns it for all. */
    MPI_Comm_split(testComm, node_rank == 0 ? 0 : MPI_UNDEFINED, rank, &leaders);
    if (rank == 0)
        tell_time(leaders, layout.nodes);
    else if (node_rank == 0)
        clock_correction = ask_time(leaders);
    MPI_Bcast(&clock_correction, 1, MPI_DOUBLE, 0, node);
    if (node_rank == 0)
        MPI_Comm_free(&leaders);
    MPI_Comm_free(&node);
    return layout;
}

ior_aiori_statfs_t usage_of(const struct statvfs *found) {
    return (ior_aiori_statfs_t){.f_bsize = found->f_frsize,
                                .f_blocks = found->f_blocks,
                                .f_bfree = found->f_bfree,
                                .f_files = found->f_files,
                                .f_ffree = found->f_ffree};
}

static double percent_used(uint64_t unused, uint64_t total) {
    return total ? 100 * (1 - (double)unused / (double)total) : 0;
}

const char *describe_file_system(const ior_aiori_statfs_t *usage) {
    static char text[128];
    double gib = (double)usage->f_blocks * (double)usage->f_bsize / (1 << 30);
    snprintf(text, sizeof text,
             "%.1f %s   Used FS: %2.1f%%   Inodes: %.1f Mi   Used Inodes: %2.1f%%",
             gib > 1024 ? gib / 1024 : gib, gib > 1024 ? "TiB" : "GiB",
             percent_used(usage->f_bfree, usage->f_blocks), (double)usage->f_files / (1 << 20),
             percent_used(usage->f_ffree, usage->f_files));
    return text;
}
