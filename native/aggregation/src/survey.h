/* What a rank tells the others before each round. Pure. */
#ifndef AGGREGATION_SURVEY_H
#define AGGREGATION_SURVEY_H

#include "request.h"
#include "tally.h"

#define NO_ROUND INT64_MAX

/* Fills one tally per aggregator: `least` and `most` bound this rank's data in the window, and
 * `sum` is 1 if it will send a message, which it does where `slot_of` is negative. Returns the next
 * round in which it may have data, so that empty stretches cost no rounds. */
int64_t survey_round(const struct request *request, const struct domains *domains,
                     const int *slot_of, int64_t round, struct tally *tallies);

#endif
