/* From a call's arguments, through the vote, to the rounds. */
#include <stdlib.h>

#include "direct.h"
#include "file.h"
#include "flatten.h"
#include "rounds.h"

/* Far beyond any file, and low enough that sums of offsets cannot overflow. */
#define LARGEST_OFFSET (INT64_C(1) << 60)

enum { LONGEST_PAUSE = 255 };

static atomic_llong calls_taken, calls_passed_on;

void iorig_aggregation_counts(long long *taken, long long *passed_on) {
    *taken = calls_taken;
    *passed_on = calls_passed_on;
}

static void record(iorig_aggregation *file, enum outcome outcome) {
    file->outcomes[outcome]++;
    atomic_fetch_add_explicit(outcome == TAKEN ? &calls_taken : &calls_passed_on, 1,
                              memory_order_relaxed);
}

bool file_passes_unasked(iorig_aggregation *file, enum direction direction) {
    struct pause *pause = &file->pauses[direction];
    if (file->standing != TAKEN) {
        record(file, file->standing);
        return true;
    }
    if (pause->left == 0)
        return false;
    pause->left--;
    record(file, pause->outcome);
    return true;
}

static bool multiply(int64_t a, int64_t b, int64_t *product) {
    return a >= 0 && b >= 0 && !__builtin_mul_overflow(a, b, product) && *product <= LARGEST_OFFSET;
}

/* False for what we cannot do, and for every mistake, which MPI then reports in its own way. */
static bool make_request(const iorig_aggregation *file, const struct transfer *transfer,
                         const struct layout *memory, struct request *request) {
    const struct view *view = &file->view;
    int forbidding = transfer->direction == WRITING ? MPI_MODE_RDONLY : MPI_MODE_WRONLY;
    *request = (struct request){.direction = transfer->direction,
                                .file = view->layout,
                                .memory = memory,
                                .displacement = view->displacement,
                                .buffer = (uintptr_t)transfer->buffer};
    if (transfer->unsupported || !memory || !view->layout || view->etype_size <= 0 ||
        (file->amode & forbidding) ||
        !multiply(transfer->count, memory->type_size, &request->bytes) ||
        !multiply(transfer->offset, view->etype_size, &request->position))
        return false;
    if (request->bytes == 0)
        return true;
    int64_t end;
    return view->layout->ascending && request->bytes % view->etype_size == 0 &&
           (transfer->buffer || memory->runs[0].span.offset) && view->displacement >= 0 &&
           view->displacement <= LARGEST_OFFSET &&
           multiply((request->position + request->bytes) / view->layout->size + 1,
                    view->layout->extent, &end);
}

struct vote {
    enum outcome objection;
    struct pattern pattern;
    int64_t file_size;
};

static struct vote hold_vote(iorig_aggregation *file, const struct request *request, bool supported,
                             int64_t pointer_nanoseconds) {
    enum { HULL, REACH, REGIONS, CLUSTERED, OBJECTION, POINTER, FILE_SIZE, QUESTIONS };
    struct tally answers[QUESTIONS] = {[HULL] = EMPTY_TALLY, [POINTER].most = pointer_nanoseconds};
    if (!supported) {
        answers[OBJECTION].most = UNSUPPORTED;
    } else if (request->bytes) {
        int64_t start = request_offset_at(request, 0);
        int64_t end = request_offset_at(request, request->bytes - 1) + 1;
        answers[HULL] = (struct tally){start, end, request->bytes};
        answers[REACH] = (struct tally){.most = end - start, .sum = end - start};
        answers[REGIONS].most = answers[REGIONS].sum =
            end - start == request->bytes ? 1 : layout_regions_in(request->file, request->bytes);
        answers[CLUSTERED].sum =
            file->view.clustered[request->direction] ? answers[REGIONS].sum : 0;
    }
    if (file->rank == 0 && request->direction == READING) {
        answers[FILE_SIZE].most = storage_size(&file->storage, -1);
        if (answers[FILE_SIZE].most < 0)
            answers[OBJECTION].most = NO_RESOURCES;
    }
    tally_up(answers, QUESTIONS, file->comm);
    return (struct vote){
        .objection = (enum outcome)answers[OBJECTION].most,
        .pattern = {.direction = request->direction,
                    .bytes = answers[HULL].sum,
                    .regions = answers[REGIONS].sum,
                    .clustered_regions = answers[CLUSTERED].sum,
                    .hull = {answers[HULL].least, answers[HULL].most},
                    .reach = answers[REACH].sum,
                    .widest_reach = answers[REACH].most,
                    .most_regions = answers[REGIONS].most,
                    .pointer_nanoseconds = answers[POINTER].most},
        .file_size = answers[FILE_SIZE].most,
    };
}

static bool goes_directly(const iorig_aggregation *file, struct pattern pattern) {
    const struct settings *settings = &file->settings;
    if (pattern.direction == READING && settings->direct_reads != MODE_AUTO)
        return settings->direct_reads == MODE_ALWAYS;
    /* Where each write is a request to a server, few long ones are what the promise is for. */
    if (pattern.direction == WRITING && settings->sole_writer)
        return false;
    return settings->mode == MODE_AUTO && is_quicker_directly(pattern, file->situation);
}

static enum outcome weigh_and_pause(iorig_aggregation *file, struct pattern pattern) {
    struct pause *pause = &file->pauses[pattern.direction];
    enum outcome outcome = weigh(pattern, file->situation);
    if (outcome != TAKEN) {
        *pause = (struct pause){(int)smaller(4 * pause->length + 3, LONGEST_PAUSE), pause->length,
                                outcome};
        return outcome;
    }
    pause->length = 0;
    if (file->team || file->situation.stripe || goes_directly(file, pattern))
        return TAKEN;
    file->missed_regions += smaller(pattern.regions, INT32_MAX);
    return repays_setup(pattern.direction, file->missed_regions) ? TAKEN : TOO_SMALL;
}

/* Collective the first time, and false on all ranks if any lacks something. */
static bool equip(iorig_aggregation *file, bool directly) {
    bool writable = !(file->amode & MPI_MODE_RDONLY);
    if (!directly && !file->team)
        file->team = team_create(file->comm, &file->settings,
                                 (struct meeting){file->key, file->situation.one_node},
                                 &file->storage, writable);
    if (!directly)
        return file->team;
    if (file->direct_buffer)
        return true;
    file->direct_buffer = malloc(DIRECT_BYTES);
    bool ready = file->direct_buffer && storage_open(&file->storage, writable);
    return !agree_on_error(!ready, file->comm);
}

static enum outcome count_vote(iorig_aggregation *file, struct vote vote) {
    if (vote.objection != TAKEN)
        return vote.objection;
    if (vote.pattern.bytes == 0)
        return TOO_SMALL;
    /* Libraries differ in the count and the bytes that they give there, and programs rely on
     * theirs. */
    if (vote.pattern.direction == READING && vote.pattern.hull.end > vote.file_size)
        return PAST_THE_END;
    enum outcome outcome =
        file->settings.mode == MODE_ALWAYS ? TAKEN : weigh_and_pause(file, vote.pattern);
    if (outcome == TAKEN && !equip(file, goes_directly(file, vote.pattern)))
        return file->standing = NO_RESOURCES;
    return outcome;
}

static int carry_out(iorig_aggregation *file, const struct request *request,
                     struct pattern pattern) {
    if (!goes_directly(file, pattern))
        return run_rounds(file->team, &file->storage, request, pattern.hull.start);
    int64_t bytes = smaller(DIRECT_BYTES, file->settings.buffer_size);
    file->went_directly[pattern.direction] = true;
    int error = pattern.direction == WRITING || is_far_apart(pattern)
                    ? direct_regions(&file->storage, request, file->direct_buffer, bytes)
                    : direct_sieve(&file->storage, request, file->direct_buffer, bytes);
    return agree_on_error(error, file->comm);
}

int file_transfer(iorig_aggregation *file, struct transfer *transfer) {
    struct layout *memory = flatten(transfer->datatype, file->comm);
    struct request request;
    bool supported = make_request(file, transfer, memory, &request);
    struct vote vote = hold_vote(file, &request, supported, transfer->pointer_nanoseconds);
    enum outcome outcome = count_vote(file, vote);
    record(file, outcome);
    int result =
        outcome == TAKEN ? carry_out(file, &request, vote.pattern) : IORIG_AGGREGATION_DECLINED;
    transfer->bytes = request.bytes;
    layout_release(memory);
    return result;
}

static int transfer_at(iorig_aggregation *file, struct transfer transfer) {
    return file_passes_unasked(file, transfer.direction) ? IORIG_AGGREGATION_DECLINED
                                                         : file_transfer(file, &transfer);
}

int iorig_aggregation_write(iorig_aggregation *file, MPI_Offset offset, const void *buffer,
                            MPI_Count count, MPI_Datatype datatype) {
    return transfer_at(file,
                       (struct transfer){WRITING, offset, buffer, count, datatype, false, 0, 0});
}

int iorig_aggregation_read(iorig_aggregation *file, MPI_Offset offset, void *buffer,
                           MPI_Count count, MPI_Datatype datatype) {
    return transfer_at(file,
                       (struct transfer){READING, offset, buffer, count, datatype, false, 0, 0});
}
