#include "rounds.h"

#include "coverage.h"
#include "exchange.h"
#include "survey.h"
#include "window.h"

struct call {
    const struct team *team;
    struct storage *storage;
    const struct request *request;
    int error;
};

struct round {
    int64_t number, next;
    int stage;
    /* On an aggregator: */
    int64_t origin, callers;
    struct range part; /* of its window, from the first byte of data to the last */
};

/* The one reduction of a round. It is also the barrier that hands each stage from those who fill
 * it to those who empty it, and it ends the call after an error. */
static struct round begin_round(struct call *call, int64_t number, int stage) {
    const struct team *team = call->team;
    int aggregators = team->domains.aggregators;
    struct tally *tallies = team->survey, *overall = &tallies[aggregators];
    int64_t next = survey_round(call->request, &team->domains, team->slot_of, number, tallies);
    *overall = (struct tally){.least = next, .most = call->error};
    atomic_thread_fence(memory_order_seq_cst);
    tally_up(tallies, aggregators + 1, team->comm);
    atomic_thread_fence(memory_order_seq_cst);

    call->error = (int)overall->most;
    struct round round = {call->error ? NO_ROUND : number, overall->least, stage, 0, 0, {0, 0}};
    if (round.number != NO_ROUND && team->own >= 0 && tallies[team->own].most) {
        round.origin = domains_window(&team->domains, number, team->own).start;
        round.callers = tallies[team->own].sum;
        round.part = (struct range){tallies[team->own].least, tallies[team->own].most};
    }
    return round;
}

static struct stage own_stage(const struct team *team, struct round round) {
    return team->own < 0 ? (struct stage){0} : team_stage(team, team->own, round.stage);
}

static void copy_within_node(const struct call *call, struct round round) {
    const struct team *team = call->team;
    const struct request *request = call->request;
    for (int i = 0; i < team->near_count && round.number != NO_ROUND; i++) {
        struct share share =
            request_share(request, domains_window(&team->domains, round.number, team->near[i]));
        if (share.first == share.end)
            continue;
        struct stage stage = team_stage(team, team->near[i], round.stage);
        struct cursor memory = cursor_at(request->memory, share.first);
        struct walk walk = walk_share(request, share);
        for (struct span span; walk_next(&walk, &span);) {
            request_copy(request, &memory, stage.data, span);
            if (request->direction == WRITING)
                coverage_mark(stage.bits, span);
        }
    }
}

static void start_exchange(const struct call *call, struct round round) {
    if (call->team->exchange && round.number != NO_ROUND)
        exchange_start(call->team->exchange, call->request, round.number);
}

static void finish_exchange(const struct call *call, struct round round) {
    if (call->team->exchange && round.number != NO_ROUND)
        exchange_finish(call->team->exchange, own_stage(call->team, round), round.callers);
}

static void store(struct call *call, struct round round) {
    const struct team *team = call->team;
    MPI_Comm comm = team->comm;
    if (team->own < 0 || round.number == NO_ROUND)
        return;
    if (team->turn.after >= 0)
        must(PMPI_Recv(NULL, 0, MPI_BYTE, team->rank_of[team->turn.after], TAG_TURN, comm,
                       MPI_STATUS_IGNORE),
             comm);
    struct stage stage = own_stage(team, round);
    if (!call->error)
        call->error = window_write(call->storage, round.origin, round.part, stage.data, stage.bits,
                                   team->scratch);
    if (team->turn.before >= 0)
        must(PMPI_Send(NULL, 0, MPI_BYTE, team->rank_of[team->turn.before], TAG_TURN, comm), comm);
    coverage_clear(stage.bits, round.part);
}

static void write_step(struct call *call, struct round before, struct round now) {
    /* Most file systems let one writer of a node into a file at a time, so half the aggregators
     * copy while the other half write. */
    const struct team *team = call->team;
    bool copy_first = team->own >= 0 && team->slot_of[team->own] % 2;
    start_exchange(call, now);
    if (copy_first)
        copy_within_node(call, now);
    store(call, before);
    if (!copy_first)
        copy_within_node(call, now);
    finish_exchange(call, now);
}

static void read_step(struct call *call, struct round before, struct round now) {
    bool loads = now.part.start < now.part.end;
    if (loads && before.number != NO_ROUND)
        storage_read_ahead(call->storage, now.origin, now.part);
    if (!call->error) {
        start_exchange(call, before);
        copy_within_node(call, before);
        finish_exchange(call, before);
    }
    if (loads)
        call->error =
            storage_read(call->storage, now.origin, now.part, own_stage(call->team, now).data);
}

int run_rounds(const struct team *team, struct storage *storage, const struct request *request,
               int64_t start) {
    struct call call = {team, storage, request, MPI_SUCCESS};
    struct round before = {.number = NO_ROUND, .next = domains_first_round(&team->domains, start)};
    do {
        struct round now = begin_round(&call, before.next, !before.stage);
        (request->direction == WRITING ? write_step : read_step)(&call, before, now);
        before = now;
    } while (before.number != NO_ROUND);
    /* No rank returns before the last write, since it may go on to write into the gaps. */
    return request->direction == WRITING ? agree_on_error(call.error, team->comm) : call.error;
}
