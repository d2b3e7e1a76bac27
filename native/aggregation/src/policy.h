/* Who aggregates, which bytes, and in which order. Pure: no MPI and no system call. */
#ifndef AGGREGATION_POLICY_H
#define AGGREGATION_POLICY_H

#include <stdbool.h>
#include <stdint.h>

enum order { ORDER_NORMAL, ORDER_RING, ORDER_ND_SHIFT, ORDER_ND_RANK_SHIFT };
enum placement { PLACEMENT_DEALT, PLACEMENT_PACKED };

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

/* For a file that has no stripes. */
int64_t default_stripe(int ranks, bool one_node);
int default_aggregators(const struct topology *topology);

/* Fills `aggregators` with up to `wanted` ranks, one from each node in turn, and returns how many;
 * 0 without memory. Where the file has `targets`, and not 0, all that serve one are on one node, so
 * that no two nodes compete for its lock. */
int deal_aggregators(const struct topology *topology, int wanted, int targets, int *aggregators);
/* The same, but filling one node before the next, whatever the targets. */
int pack_aggregators(const struct topology *topology, int wanted, int *aggregators);

/* A node's worth of `aggregators`, not counting the nodes that have none. */
int default_in_flight(const struct topology *topology, const int *aggregators, int count);

/* Fills `peers` with every rank, in the order in which `rank` addresses them. */
void order_peers(const struct topology *topology, enum order order, int rank, int *peers);

/* A row of stripes gives each aggregator one. With fewer aggregators than targets, every lap over
 * the targets starts a new row, so that a target always has the same aggregator. A round gives each
 * aggregator one window: a stripe, or a slice of one if the stripe is larger than the buffer. */
struct domains {
    int64_t stripe, window, slices;
    int targets, aggregators;
    int lap, rows; /* stripes and rows until the assignment repeats */
};

struct range {
    int64_t start, end;
};

struct domains domains_make(int64_t stripe, int targets, int aggregators, int64_t buffer);
/* Empty for an aggregator beyond the end of a short row. */
struct range domains_window(const struct domains *domains, int64_t round, int aggregator);
/* The stripes that `round` works on. */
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
