/* Moves one round's data between ranks and the aggregators of other nodes. A rank sends each of
 * them one message: the spans it has in that window and, in a write, their bytes. It sends a few in
 * each step, so that the exchange order decides which links are busy at the same time. */
#ifndef AGGREGATION_EXCHANGE_H
#define AGGREGATION_EXCHANGE_H

#include "request.h"
#include "team.h"

enum tag { TAG_SPANS, TAG_REPLY, TAG_TURN };

struct exchange *exchange_create(const struct team *team);
void exchange_free(struct exchange *exchange);

/* Posts the first step of messages, in exchange order, and waits for nobody. */
void exchange_start(struct exchange *exchange, const struct request *request, int64_t round);

/* Completes this rank's messages and, on an aggregator, serves `callers` others from `stage`. */
void exchange_finish(struct exchange *exchange, struct stage stage, int64_t callers);

#endif
