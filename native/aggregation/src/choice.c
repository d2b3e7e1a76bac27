#include "choice.h"

/* What we save is a cost per region, and less of it in a read, which stock MPI-IO can sieve without
 * any exchange. The sweep in benchmarks/aggregation.py has patterns on both sides of these. */
static const struct {
    int64_t largest_region, fewest_regions, setup_regions, smallest_cluster;
} limits[] = {
    [READING] = {512, 4096, 65536, 1},
    [WRITING] = {KIB, 512, 16384, 16},
};

enum { FAR_GAP = 1536, NANOSECONDS_SAVED_PER_REGION = 50, NOTICEABLE_NANOSECONDS = 100000 };

enum outcome weigh(struct pattern pattern, struct situation situation) {
    int64_t width = pattern.hull.end - pattern.hull.start;
    int64_t region = pattern.bytes / pattern.regions;
    /* A write is never passed on because we must leave its short gaps alone. ROMIO and OMPIO are
     * quicker there only by rewriting them, which loses what others write meanwhile. */
    int64_t largest_gap =
        larger(situation.largest_gap, pattern.direction == WRITING ? SHORT_GAP : 0);
    if ((width - pattern.bytes) / pattern.regions > largest_gap)
        return SPARSE;
    /* ROMIO finds its pointer by walking over every region before it. */
    if (pattern.pointer_nanoseconds > NOTICEABLE_NANOSECONDS &&
        pattern.pointer_nanoseconds / NANOSECONDS_SAVED_PER_REGION > pattern.most_regions)
        return SLOW_POINTER;
    if (situation.stripe && pattern.direction == WRITING && region < situation.stripe &&
        pattern.widest_reach < situation.stripe && pattern.widest_reach < width)
        return TAKEN;
    if (region > larger(limits[pattern.direction].largest_region, situation.stripe - 1))
        return LARGE_REGIONS;
    if (pattern.regions < limits[pattern.direction].fewest_regions &&
        (!situation.stripe || width < situation.stripe))
        return TOO_SMALL;
    return pattern.reach - width < width / 2 ? NOT_INTERLEAVED : TAKEN;
}

void find_clusters(const struct layout *view, int ranks, bool clustered[2]) {
    bool ascending = view && view->ascending;
    int64_t clusters = ascending ? layout_clusters(view, (int64_t)ranks * FAR_GAP) : 0;
    for (enum direction direction = READING; direction <= WRITING; direction++)
        clustered[direction] =
            ascending && 2 * clusters < view->regions &&
            clusters * limits[direction].smallest_cluster <= view->regions * ranks;
}

bool is_far_apart(struct pattern pattern) {
    int64_t gap = (pattern.hull.end - pattern.hull.start - pattern.bytes) / pattern.regions;
    return gap > FAR_GAP && pattern.clustered_regions <= pattern.regions / 2;
}

bool is_quicker_directly(struct pattern pattern, struct situation situation) {
    /* Two phases copy each byte twice: from the cache, and from one core to another. Reading it
     * from the cache twice costs less. */
    bool read_twice_at_most =
        pattern.direction == READING && pattern.reach / 2 <= pattern.hull.end - pattern.hull.start;
    return situation.one_node && (read_twice_at_most || is_far_apart(pattern));
}

bool repays_setup(enum direction direction, int64_t regions) {
    return regions >= limits[direction].setup_regions;
}

const char *outcome_name(enum outcome outcome) {
    static const char *const names[OUTCOMES] = {
        [TAKEN] = "taken",
        [TOO_SMALL] = "too small",
        [LARGE_REGIONS] = "large regions",
        [NOT_INTERLEAVED] = "not interleaved",
        [SPARSE] = "sparse",
        [SLOW_POINTER] = "slow file pointer",
        [PAST_THE_END] = "past the end",
        [UNSUPPORTED] = "unsupported",
        [NO_RESOURCES] = "no resources",
        [SWITCHED_OFF] = "switched off",
    };
    return names[outcome];
}
