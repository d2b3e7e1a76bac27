/* Which target next: the one of least weighted use along its path. Touches no storage. */
#ifndef PLACEMENT_POLICY_H
#define PLACEMENT_POLICY_H

#include "topology.h"

/* The most stripes in one phase. Below it, the default weights act as a strict order. */
enum { MAX_PHASE_STRIPES = 1000000 };

typedef struct {
    double network, router, server, target;
} weights;

/* Targets come first, then servers, then the way there. With equal weights, the targets of a
 * small server would get more files than the others. */
#define DEFAULT_WEIGHTS ((weights){.network = 1, .router = 1, .server = 1e7, .target = 1e14})

/* The use of every resource in one phase. */
typedef struct balancer balancer;

/* Over the usable targets of a topology that outlives it. NULL if memory is short. */
balancer *balancer_new(const topology *map, weights weigh);

/* Forgets all use. Of targets that cost the same, the first from `start` on is taken, in a cycle
 * that alternates between servers and networks. */
void balancer_begin_phase(balancer *state, uint64_t start);

/* Chooses up to `stripes` different targets for one file and counts their use. `ways` is NULL for
 * a client that reaches every network directly. Returns how many indices it stored. */
int balancer_place(balancer *state, const reach *ways, int stripes, int *indices);

void balancer_free(balancer *state);

#endif
