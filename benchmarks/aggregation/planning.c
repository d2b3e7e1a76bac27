/* planning RANKS...
 *
 * Prints the processor seconds that one rank spends on planning, without MPI, at 12 ranks a node
 * and with every rank an aggregator: the team once, and the survey of one round in which it has
 * data for them all. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "survey.h"

enum { PER_NODE = 12, REGION = 256, STRIPE = 1 << 20, TRIALS = 40, WORK = 100000 };

static void plan(int ranks, const int *leaders, int *numbers, const struct request *request,
                 struct tally *tallies) {
    struct topology topology;
    if (!topology_init(&topology, leaders, ranks) ||
        !deal_aggregators(&topology, ranks, 0, numbers))
        abort();
    order_peers(&topology, ORDER_ND_RANK_SHIFT, 0, numbers);
    struct domains domains = domains_make(STRIPE, 1, ranks, STRIPE);
    survey_round(request, &domains, numbers, 0, tallies);
    if (tallies[ranks - 1].most == 0)
        abort();
    topology_free(&topology);
}

static double best_seconds(int ranks) {
    int *leaders = calloc(2 * (size_t)ranks, sizeof *leaders), repeats = WORK / ranks + 1;
    struct tally *tallies = calloc((size_t)ranks, sizeof *tallies);
    for (int rank = 0; rank < ranks; rank++)
        leaders[rank] = rank - rank % PER_NODE;
    struct layout *view = layout_new();
    layout_add(view, (struct span){0, REGION, 0, 1});
    layout_finish(view, (int64_t)ranks * REGION);
    struct request request = {.direction = WRITING, .file = view, .bytes = INT64_C(1) << 30};
    double best = 1e9;
    for (int trial = 0; trial < TRIALS; trial++) {
        clock_t began = clock();
        for (int i = 0; i < repeats; i++)
            plan(ranks, leaders, leaders + ranks, &request, tallies);
        double seconds = (double)(clock() - began) / CLOCKS_PER_SEC / repeats;
        best = seconds < best ? seconds : best;
    }
    layout_release(view);
    free(tallies);
    free(leaders);
    return best;
}

int main(int count, char **arguments) {
    for (int i = 1; i < count; i++)
        printf("%s %.9f\n", arguments[i], best_seconds(atoi(arguments[i])));
    return 0;
}
