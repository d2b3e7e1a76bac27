/* Minima, maxima and sums over all ranks, in a single reduction. */
#ifndef AGGREGATION_TALLY_H
#define AGGREGATION_TALLY_H

#include <mpi.h>
#include <stdint.h>

struct tally {
    int64_t least, most, sum;
};

#define EMPTY_TALLY ((struct tally){INT64_MAX, 0, 0})

void tally_up(struct tally *tallies, int count, MPI_Comm comm);

/* The largest of the ranks' error classes, which is MPI_SUCCESS only if all are. */
int agree_on_error(int error, MPI_Comm comm);

/* Our own messages fail only if the job is broken, and ranks cannot then be brought to agree. */
void must(int result, MPI_Comm comm);

#endif
