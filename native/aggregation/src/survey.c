#include "survey.h"

int64_t survey_round(const struct request *request, const struct domains *domains,
                     const int *slot_of, int64_t round, struct tally *tallies) {
    for (int aggregator = 0; aggregator < domains->aggregators; aggregator++)
        tallies[aggregator] = EMPTY_TALLY;
    if (round == NO_ROUND)
        return NO_ROUND;
    struct share row = request_share(request, domains_row(domains, round));
    for (int aggregator = 0; aggregator < domains->aggregators && row.first < row.end;
         aggregator++) {
        struct share share = request_share(request, domains_window(domains, round, aggregator));
        if (share.first < share.end)
            tallies[aggregator] = (struct tally){
                .least = request_offset_at(request, share.first) - share.origin,
                .most = request_offset_at(request, share.end - 1) + 1 - share.origin,
                .sum = slot_of[aggregator] < 0,
            };
    }
    if (row.first < row.end && (round + 1) % domains->slices)
        return round + 1;
    return row.end < request->bytes
               ? domains_first_round(domains, request_offset_at(request, row.end))
               : NO_ROUND;
}
