#include "choice.h"

/* The thresholds come from the sweep in benchmarks/aggregation.py. */
#define LARGEST_REGION (8 * KIB)
#define FEWEST_REGIONS 64
#define NANOSECONDS_SAVED_PER_REGION 50
#define NOTICEABLE_NANOSECONDS 100000
#define SETUP_REGIONS 2048
#define SETUP_BYTES (4 * MIB)

enum outcome weigh(struct pattern pattern, struct situation situation) {
    int64_t width = pattern.hull.end - pattern.hull.start;
    int64_t region = pattern.bytes / pattern.regions;
    if ((width - pattern.bytes) / pattern.regions > situation.largest_gap)
        return SPARSE;
    /* ROMIO finds its pointer by walking over every region before it. */
    if (pattern.pointer_nanoseconds > NOTICEABLE_NANOSECONDS &&
        pattern.pointer_nanoseconds / NANOSECONDS_SAVED_PER_REGION > pattern.most_regions)
        return SLOW_POINTER;
    if (situation.stripe && pattern.direction == WRITING && region < situation.stripe &&
        pattern.widest_reach < situation.stripe && pattern.widest_reach < width)
        return TAKEN;
    if (region > larger(LARGEST_REGION, situation.stripe - 1))
        return LARGE_REGIONS;
    if (pattern.regions < FEWEST_REGIONS)
        return TOO_SMALL;
    return pattern.reach - width < width / 2 ? NOT_INTERLEAVED : TAKEN;
}

bool repays_setup(int64_t regions, int64_t bytes) {
    return regions >= SETUP_REGIONS && bytes >= SETUP_BYTES;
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
