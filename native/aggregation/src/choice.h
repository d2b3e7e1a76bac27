/* Whether to take a call or pass it on. Pure, and fed only with what all ranks know alike. */
#ifndef AGGREGATION_CHOICE_H
#define AGGREGATION_CHOICE_H

#include "request.h"

/* Under a page, so that filling such a gap allocates no block that the data alone would not. */
#define SHORT_GAP (4 * KIB - 1)

/* When ranks disagree, the latest of these holds. */
enum outcome {
    TAKEN,
    TOO_SMALL,
    LARGE_REGIONS,
    NOT_INTERLEAVED,
    SPARSE,
    SLOW_POINTER,
    PAST_THE_END,
    UNSUPPORTED,
    NO_RESOURCES,
    SWITCHED_OFF,
    OUTCOMES
};

/* A call, summed over its ranks. */
struct pattern {
    enum direction direction;
    int64_t bytes, regions;
    int64_t clustered_regions; /* those of the ranks whose views are clustered */
    struct range hull;
    int64_t reach;               /* the sum of the ranks' distances from first byte to last */
    int64_t widest_reach;        /* the largest of them */
    int64_t most_regions;        /* of any one rank */
    int64_t pointer_nanoseconds; /* the longest that MPI took to tell a rank its file pointer */
};

struct situation {
    int64_t stripe; /* if nodes would otherwise compete for the file's stripes, else 0 */
    int64_t largest_gap;
    bool one_node;
};

enum outcome weigh(struct pattern pattern, struct situation situation);

/* Whether most regions of a view are near those of the other ranks, if all take turns. A few wide
 * gaps, as between the rows of an array, would hide that in the mean. By direction. */
void find_clusters(const struct layout *view, int ranks, bool clustered[2]);

/* Whether a system call for each region costs less than going over the gaps. */
bool is_far_apart(struct pattern pattern);

/* Whether a call that is worth taking is quicker still if each rank does its own part. */
bool is_quicker_directly(struct pattern pattern, struct situation situation);

/* Whether taking calls with these many regions in all would have repaid setting up the buffers. */
bool repays_setup(enum direction direction, int64_t regions);

const char *outcome_name(enum outcome outcome);

#endif
