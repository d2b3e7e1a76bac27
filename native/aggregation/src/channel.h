/* A file's private communicator. Duplicating one costs more than all the rest of our open, so each
 * of the program's communicators keeps a duplicate, and lends it to one file at a time. */
#ifndef AGGREGATION_CHANNEL_H
#define AGGREGATION_CHANNEL_H

#include <mpi.h>
#include <stdbool.h>

struct channel;

/* Ranks may differ on this, if threads close files. */
bool channel_is_free(MPI_Comm parent);

/* Collective. */
struct channel *channel_take(MPI_Comm parent, bool free_on_all_ranks, MPI_Comm *comm);
void channel_release(struct channel *channel);

#endif
