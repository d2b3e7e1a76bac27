#include "policy.h"

#include <stdlib.h>
#include <string.h>

#include "arithmetic.h"

enum { MOST_DEFAULT_AGGREGATORS = 4 }; /* on a node */

static int node_size(const struct topology *topology, int node) {
    return topology->first[node + 1] - topology->first[node];
}

bool topology_init(struct topology *topology, const int *leaders, int ranks) {
    int *node_of = calloc(4 * (size_t)ranks + 1, sizeof *node_of);
    if (!node_of)
        return false;
    int *local_of = node_of + ranks, *members = local_of + ranks, *first = members + ranks;
    int nodes = 0;
    for (int rank = 0; rank < ranks; rank++) {
        node_of[rank] = leaders[rank] == rank ? nodes++ : node_of[leaders[rank]];
        local_of[rank] = first[node_of[rank] + 1]++;
    }
    for (int node = 0; node < nodes; node++)
        first[node + 1] += first[node];
    for (int rank = 0; rank < ranks; rank++)
        members[first[node_of[rank]] + local_of[rank]] = rank;
    *topology = (struct topology){ranks, nodes, node_of, local_of, members, first};
    return true;
}

void topology_free(struct topology *topology) {
    free(topology->node_of);
}

/* A short one stays in a processor's cache. Across nodes, though, each rank sends a message for
 * each stripe, and these should not be short. */
int64_t default_stripe(int ranks, bool one_node) {
    int64_t stripe = 256 * KIB;
    while (!one_node && stripe < smaller(ranks * 32 * KIB, 4 * MIB))
        stripe *= 2;
    return stripe;
}

/* Across nodes, every second rank does as well, and with half the memory to set up. */
int default_aggregators(const struct topology *topology) {
    int count = 0, spacing = topology->nodes > 1 ? 2 : 1;
    for (int node = 0; node < topology->nodes; node++)
        count +=
            (int)smaller(divide_up(node_size(topology, node), spacing), MOST_DEFAULT_AGGREGATORS);
    return count;
}

static bool deal(const struct topology *topology, int count, int *aggregators) {
    /* Nodes leave this list as they run out of ranks, so uneven nodes cost no more than even ones.
     */
    int *open = malloc((size_t)topology->nodes * sizeof *open);
    if (!open)
        return false;
    int open_count = topology->nodes, dealt = 0;
    for (int node = 0; node < open_count; node++)
        open[node] = node;
    for (int local = 0; dealt < count; local++) {
        int kept = 0;
        for (int i = 0; i < open_count && dealt < count; i++) {
            aggregators[dealt++] = topology->members[topology->first[open[i]] + local];
            if (local + 1 < node_size(topology, open[i]))
                open[kept++] = open[i];
        }
        open_count = kept;
    }
    free(open);
    return true;
}

int deal_aggregators(const struct topology *topology, int wanted, int targets, int *aggregators) {
    if (targets == 0 || wanted <= targets)
        return deal(topology, wanted, aggregators) ? wanted : 0;
    int *served = calloc((size_t)topology->nodes, sizeof *served); /* targets, by node */
    if (!served || !deal(topology, targets, aggregators)) {
        free(served);
        return 0;
    }
    int each = wanted / targets;
    for (int target = 0; target < targets; target++) {
        int node = topology->node_of[aggregators[target]];
        each = (int)smaller(each, node_size(topology, node) / ++served[node]);
    }
    for (int next = targets; next < each * targets; next++) {
        int before = aggregators[next - targets], node = topology->node_of[before];
        aggregators[next] =
            topology->members[topology->first[node] + topology->local_of[before] + served[node]];
    }
    free(served);
    return each * targets;
}

int pack_aggregators(const struct topology *topology, int wanted, int *aggregators) {
    memcpy(aggregators, topology->members, (size_t)wanted * sizeof *aggregators);
    return wanted;
}

int default_in_flight(const struct topology *topology, const int *aggregators, int count) {
    int nodes = 0;
    for (int i = 0; i < count; i++)
        nodes += topology->local_of[aggregators[i]] == 0;
    return (int)divide_up(count, nodes);
}

void order_peers(const struct topology *topology, enum order order, int rank, int *peers) {
    if (order == ORDER_NORMAL || order == ORDER_RING) {
        int start = order == ORDER_RING ? rank + 1 : 0;
        for (int step = 0; step < topology->ranks; step++)
            peers[step] = (start + step) % topology->ranks;
        return;
    }
    int shift = order == ORDER_ND_RANK_SHIFT ? topology->local_of[rank] : 0;
    for (int hop = 1; hop <= topology->nodes; hop++) {
        int node = (topology->node_of[rank] + hop) % topology->nodes;
        int size = node_size(topology, node);
        for (int step = 0; step < size; step++)
            *peers++ = topology->members[topology->first[node] + (shift + step) % size];
    }
}

struct domains domains_make(int64_t stripe, int targets, int aggregators, int64_t buffer) {
    int64_t window = smaller(stripe, buffer);
    int lap = (int)larger(targets, aggregators);
    return (struct domains){.stripe = stripe,
                            .window = window,
                            .slices = divide_up(stripe, window),
                            .targets = (int)larger(targets, 1),
                            .aggregators = aggregators,
                            .lap = lap,
                            .rows = (int)divide_up(lap, aggregators)};
}

struct range domains_row(const struct domains *domains, int64_t round) {
    int64_t row = round / domains->slices, lap_start = row / domains->rows * domains->lap;
    int64_t first = lap_start + row % domains->rows * domains->aggregators;
    int64_t end = smaller(first + domains->aggregators, lap_start + domains->lap);
    return (struct range){first * domains->stripe, end * domains->stripe};
}

struct range domains_window(const struct domains *domains, int64_t round, int aggregator) {
    struct range row = domains_row(domains, round);
    int64_t stripe = row.start + aggregator * domains->stripe;
    if (stripe >= row.end)
        return (struct range){row.end, row.end};
    int64_t start = stripe + round % domains->slices * domains->window;
    return (struct range){start, smaller(start + domains->window, stripe + domains->stripe)};
}

int64_t domains_first_round(const struct domains *domains, int64_t offset) {
    int64_t stripe = offset / domains->stripe;
    int64_t row =
        stripe / domains->lap * domains->rows + stripe % domains->lap / domains->aggregators;
    return row * domains->slices;
}

struct turn domains_turn(const struct domains *domains, int aggregator, int64_t cap) {
    /* In any round, aggregators that are `targets` apart hold stripes of the same target. */
    int64_t step = cap * domains->targets;
    return (struct turn){
        .after = cap && aggregator >= step ? (int)(aggregator - step) : -1,
        .before = cap && aggregator + step < domains->aggregators ? (int)(aggregator + step) : -1,
    };
}
