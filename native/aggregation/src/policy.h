/* Who aggregates, which bytes, and in which order. Pure: no MPI and no system call. */
#ifndef AGGREGATION_POLICY_H
#define AGGREGATION_POLICY_H

#include <stdbool.h>
#include <stdint.h>

enum order { ORDER_NORMAL, ORDER_RING, ORDER_ND_SHIFT, ORDER_ND_RANK_SHIFT };

/* Nodes are numbered by their lowest rank. */
struct topology {
    int ranks, nodes;
    int *node_of;  /* by rank */
    int *local_of; /* by rank: its index within its node */
    int *members;  /* the ranks, node after node */
    int *first;    /* by node, and one more: where it starts in `members` */
};

/* `leaders` gives, for each rank, the lowest rank on its node. False when memory runs out. */
bool topology_init(struct topology *topology, const int *leaders, int ranks);
void topology_free(struct topology *topology);

int default_aggregators(const struct topology *topology, int targets);

/* Fills `aggregators` with `count` ranks, one from each node in turn. False without memory. */
bool deal_aggregators(const struct topology *topology, int count, int *aggregators);

/* Fills `peers` with every rank, in the order in which `rank` addresses them. */
void order_peers(const struct topology *topology, enum order order, int rank, int *peers);

/* Stripe s belongs to aggregator s mod A. A round gives each aggregator one window: a stripe, or
 * a slice of one if the stripe is larger than the buffer. */
struct domains {
    int64_t stripe, window, slices;
    int targets, aggregators;
};

struct range {
    int64_t start, end;
};

struct domains domains_make(int64_t stripe, int targets, int aggregators, int64_t buffer);
struct range domains_window(const struct domains *domains, int64_t round, int aggregator);
/* The stripes, one per aggregator, that `round` works on. */
struct range domains_row(const struct domains *domains, int64_t round);
/* The first round that works on the row holding `offset`. */
int64_t domains_first_round(const struct domains *domains, int64_t offset);

/* With at most `cap` writers per target (0: any number), the aggregator that must finish before
 * this one starts and the one that waits for it; -1 for none. */
struct turn {
    int after, before;
};

struct turn domains_turn(const struct domains *domains, int aggregator, int64_t cap);

#endif
