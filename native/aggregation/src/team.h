/* The ranks of one file, their aggregators, and the buffers that each node shares. */
#ifndef AGGREGATION_TEAM_H
#define AGGREGATION_TEAM_H

#include <mpi.h>
#include <stddef.h>

#include "node.h"
#include "policy.h"
#include "settings.h"
#include "storage.h"
#include "tally.h"

/* Each aggregator has two, so that one is filled while the other is written. */
struct stage {
    char *data;
    uint64_t *bits;
};

struct team {
    MPI_Comm comm;
    int nodes;
    struct domains domains;
    int *rank_of; /* by aggregator */
    int *slot_of; /* by aggregator: its place in this node's memory, or -1 on another node */
    int own;      /* which aggregator this rank is, or -1 */
    int *near, near_count; /* the aggregators of this node, this rank's own first */
    int *far, far_count;   /* the others, in exchange order */
    int in_flight;         /* how many of them it addresses in one step */
    struct turn turn;
    struct shared_memory shared;
    int64_t page;
    char *scratch;        /* where gaps are rewritten */
    struct tally *survey; /* by aggregator, and one more */
    struct exchange *exchange;
};

/* What the ranks learnt at the open. */
struct meeting {
    int64_t key; /* no other file on any host has it */
    bool one_node;
};

/* Collective. NULL on every rank if any lacks buffers, shared memory or access to the file. */
struct team *team_create(MPI_Comm comm, const struct settings *settings, struct meeting meeting,
                         struct storage *storage, bool writable);
void team_free(struct team *team);

struct stage team_stage(const struct team *team, int aggregator, int which);

#endif
