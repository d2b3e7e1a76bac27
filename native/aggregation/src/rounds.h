/* The two phases, as a pipeline: while one round's data moves between ranks and aggregators, the
 * round before it (in a write) or after it (in a read) moves between aggregators and the file. */
#ifndef AGGREGATION_ROUNDS_H
#define AGGREGATION_ROUNDS_H

#include "request.h"
#include "team.h"

/* Collective. `start` is the lowest offset of any rank. Returns the same error class on all. */
int run_rounds(const struct team *team, struct storage *storage, const struct request *request,
               int64_t start);

#endif
