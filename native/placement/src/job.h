/* Who takes part: the ranks, and what each can reach. Known without asking any of them. */
#ifndef PLACEMENT_JOB_H
#define PLACEMENT_JOB_H

#include "settings.h"

typedef struct {
    int rank, ranks;
    int *reach_of_rank; /* NULL where all reach everything. */
} job;

/* With `is_member`, this process is the rank, and so must be on that rank's host. */
bool job_describe(job *members, const settings *chosen, const topology *map, bool is_member,
                  problem *found);

/* NULL for everything. */
const reach *job_reach(const job *members, const topology *map, int rank);

/* Rank 0's routes into the networks that every rank reaches. The routes are to be freed. */
bool job_common_reach(const job *members, const topology *map, reach *common, problem *found);

void job_free(job *members);

#endif
