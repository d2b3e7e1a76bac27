#include "exchange.h"

#include <stdlib.h>

#include "coverage.h"

/* Posting stops at either limit, until what was posted is complete. */
enum { MESSAGES_IN_FLIGHT = 256, WINDOWS_IN_FLIGHT = 4 };

struct wire_span {
    int32_t offset, length, stride, count;
};

struct message {
    int64_t span_count;
    struct wire_span spans[];
};

struct posted {
    MPI_Request send, reply;
    struct share share;
    char *data;
};

struct outbox {
    char *memory;
    int64_t used;
    int count, completed;
    struct posted posted[MESSAGES_IN_FLIGHT];
};

struct exchange {
    const struct team *team;
    const struct request *request;
    int64_t round;
    int addressed; /* how many of the far aggregators */
    struct outbox calls, replies;
    struct message *inbox;
};

/* With a span for every byte. Pages that no message reaches are never touched. */
static size_t largest_message(const struct team *team) {
    size_t window = (size_t)team->domains.window;
    return sizeof(struct message) + window * (sizeof(struct wire_span) + 1);
}

struct exchange *exchange_create(const struct team *team) {
    struct exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange)
        return NULL;
    size_t window = (size_t)team->domains.window;
    exchange->team = team;
    exchange->calls.memory = malloc(WINDOWS_IN_FLIGHT * window + largest_message(team));
    exchange->replies.memory = malloc(WINDOWS_IN_FLIGHT * window + window);
    exchange->inbox = malloc(largest_message(team));
    if (exchange->calls.memory && exchange->replies.memory && exchange->inbox)
        return exchange;
    exchange_free(exchange);
    return NULL;
}

void exchange_free(struct exchange *exchange) {
    if (!exchange)
        return;
    free(exchange->calls.memory);
    free(exchange->replies.memory);
    free(exchange->inbox);
    free(exchange);
}

static bool is_full(const struct outbox *outbox, const struct team *team) {
    return outbox->count == MESSAGES_IN_FLIGHT ||
           outbox->used >= WINDOWS_IN_FLIGHT * team->domains.window;
}

static struct posted *reserve(struct outbox *outbox, int64_t bytes) {
    outbox->used += round_up(bytes, sizeof(int64_t));
    return &outbox->posted[outbox->count++];
}

static void call(struct exchange *exchange, int peer, struct share share, bool paces) {
    const struct request *request = exchange->request;
    MPI_Comm comm = exchange->team->comm;
    struct message *message = (void *)(exchange->calls.memory + exchange->calls.used);
    struct wire_span *next = message->spans;
    struct walk walk = walk_share(request, share);
    for (struct span span; walk_next(&walk, &span);)
        *next++ =
            (struct wire_span){(int32_t)span.offset, (int32_t)span.length,
                               span.count > 1 ? (int32_t)span.stride : 0, (int32_t)span.count};
    message->span_count = next - message->spans;

    int length = (int)((char *)next - (char *)message), bytes = (int)(share.end - share.first);
    struct posted *posted = reserve(&exchange->calls, length + bytes);
    *posted = (struct posted){MPI_REQUEST_NULL, MPI_REQUEST_NULL, share, (char *)next};
    if (request->direction == WRITING) {
        request_copy_packed(request, share, posted->data);
        length += bytes;
    } else {
        must(PMPI_Irecv(posted->data, bytes, MPI_BYTE, peer, TAG_REPLY, comm, &posted->reply),
             comm);
    }
    /* A standard send may be complete once it is buffered. A read is paced by its reply. */
    bool awaited = paces && request->direction == WRITING;
    must((awaited ? PMPI_Issend : PMPI_Isend)(message, length, MPI_BYTE, peer, TAG_SPANS, comm,
                                              &posted->send),
         comm);
}

/* Posts the next step, if the last is complete. */
static void post_calls(struct exchange *exchange) {
    const struct team *team = exchange->team;
    const struct outbox *calls = &exchange->calls;
    if (calls->count)
        return;
    while (exchange->addressed < team->far_count && calls->count < team->in_flight &&
           !is_full(calls, team)) {
        int aggregator = team->far[exchange->addressed++];
        struct range window = domains_window(&team->domains, exchange->round, aggregator);
        struct share share = request_share(exchange->request, window);
        bool paces = calls->count + 1 == team->in_flight && exchange->addressed < team->far_count;
        if (share.first < share.end)
            call(exchange, team->rank_of[aggregator], share, paces);
    }
}

static bool is_complete(MPI_Request *request, bool wait, MPI_Comm comm) {
    int complete = 1;
    must(wait ? PMPI_Wait(request, MPI_STATUS_IGNORE)
              : PMPI_Test(request, &complete, MPI_STATUS_IGNORE),
         comm);
    return complete;
}

static void complete(struct exchange *exchange, struct outbox *outbox, bool wait) {
    MPI_Comm comm = exchange->team->comm;
    for (; outbox->completed < outbox->count; outbox->completed++) {
        struct posted *posted = &outbox->posted[outbox->completed];
        if (!is_complete(&posted->send, wait, comm) || !is_complete(&posted->reply, wait, comm))
            return;
        if (outbox == &exchange->calls && exchange->request->direction == READING)
            request_copy_packed(exchange->request, posted->share, posted->data);
    }
    outbox->used = outbox->count = outbox->completed = 0;
}

static struct span from_wire(struct wire_span wire) {
    return (struct span){wire.offset, wire.length, wire.stride, wire.count};
}

static void take_in(const struct message *message, struct stage stage) {
    const char *data = (const char *)(message->spans + message->span_count);
    for (int64_t i = 0; i < message->span_count; i++) {
        struct span span = from_wire(message->spans[i]);
        copy_regions(stage.data + span.offset, span.stride, data, span.length, span.length,
                     span.count);
        coverage_mark(stage.bits, span);
        data += span_bytes(span);
    }
}

static void reply(struct exchange *exchange, int peer, struct stage stage) {
    const struct message *message = exchange->inbox;
    struct outbox *replies = &exchange->replies;
    MPI_Comm comm = exchange->team->comm;
    /* This cannot deadlock: a caller posts its receive before its call. */
    if (is_full(replies, exchange->team))
        complete(exchange, replies, true);
    char *data = replies->memory + replies->used;
    int64_t bytes = 0;
    for (int64_t i = 0; i < message->span_count; i++) {
        struct span span = from_wire(message->spans[i]);
        copy_regions(data + bytes, span.length, stage.data + span.offset, span.stride, span.length,
                     span.count);
        bytes += span_bytes(span);
    }
    struct posted *posted = reserve(replies, bytes);
    posted->reply = MPI_REQUEST_NULL;
    must(PMPI_Isend(data, (int)bytes, MPI_BYTE, peer, TAG_REPLY, comm, &posted->send), comm);
}

/* Callers are served as they arrive: waiting for a given one, with bounded outboxes, can deadlock.
 */
static bool serve_one(struct exchange *exchange, struct stage stage, bool wait) {
    MPI_Comm comm = exchange->team->comm;
    MPI_Message arrival;
    MPI_Status status;
    int arrived = 1, length;
    must(wait ? PMPI_Mprobe(MPI_ANY_SOURCE, TAG_SPANS, comm, &arrival, &status)
              : PMPI_Improbe(MPI_ANY_SOURCE, TAG_SPANS, comm, &arrived, &arrival, &status),
         comm);
    if (!arrived)
        return false;
    PMPI_Get_count(&status, MPI_BYTE, &length);
    must(PMPI_Mrecv(exchange->inbox, length, MPI_BYTE, &arrival, MPI_STATUS_IGNORE), comm);
    if (exchange->request->direction == WRITING)
        take_in(exchange->inbox, stage);
    else
        reply(exchange, status.MPI_SOURCE, stage);
    return true;
}

void exchange_start(struct exchange *exchange, const struct request *request, int64_t round) {
    exchange->request = request;
    exchange->round = round;
    exchange->addressed = 0;
    post_calls(exchange);
}

void exchange_finish(struct exchange *exchange, struct stage stage, int64_t callers) {
    while (callers || exchange->calls.count) {
        if (callers)
            callers -= serve_one(exchange, stage, exchange->calls.count == 0);
        complete(exchange, &exchange->calls, callers == 0);
        post_calls(exchange);
    }
    complete(exchange, &exchange->replies, true);
}
