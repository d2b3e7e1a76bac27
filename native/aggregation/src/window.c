#include "window.h"

#include <mpi.h>
#include <sys/resource.h>

#include "coverage.h"

/* Reading a few pages in vain costs less than another request. */
#define LONGEST_FETCHED_IN_VAIN (16 * KIB)

static int fill_gaps(const struct storage *storage, int64_t origin, struct range stretch,
                     char *data, const uint64_t *bits, char *scratch) {
    bool is_new = origin + stretch.start >= storage_size(storage, INT64_MAX);
    int error = is_new ? MPI_SUCCESS : storage_read(storage, origin, stretch, scratch);
    if (!error)
        coverage_fill_gaps(bits, stretch, data, is_new ? NULL : scratch);
    return error;
}

static int write_with_gaps(struct storage *storage, int64_t origin, struct range part, char *data,
                           const uint64_t *bits, char *scratch) {
    int error = MPI_SUCCESS;
    while (!error && part.start < part.end) {
        bool has_gaps;
        struct range stretch =
            coverage_stretch(bits, part, storage->largest_rewritten_gap, &has_gaps);
        if (has_gaps)
            error = fill_gaps(storage, origin, stretch, data, bits, scratch);
        if (!error)
            error = storage_write(storage, origin, stretch, data);
        part.start = stretch.end;
    }
    return error;
}

/* Under a limit, the wide mapping would take what the program needs for its own allocations. */
static bool has_addresses_to_spare(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

static bool can_scatter(struct storage *storage) {
    if (storage->mappable && !storage->scatter)
        storage->mappable =
            has_addresses_to_spare() && (storage->scatter = scatter_create(storage->descriptor));
    return storage->mappable;
}

/* A window that is written around its gaps. */
struct window {
    struct storage *storage;
    int64_t origin;
    struct range part, slice;
    const char *data;
    const uint64_t *bits;
    int64_t fetched_to;
    bool lengthened, slice_mapped;
};

/* Lustre would ask its server for each page as it faults, even in a hole, and it ignores advice to
 * read ahead. A long gap needs no pages, and a long piece replaces its own. */
static void fetch_from(struct window *window, int64_t start) {
    struct range stretch = {start, start};
    for (;;) {
        struct range piece =
            coverage_piece(window->bits, (struct range){stretch.end, window->slice.end});
        if (piece.start >= piece.end ||
            larger(piece.start - stretch.end, piece.end - piece.start) > LONGEST_FETCHED_IN_VAIN)
            break;
        stretch.end = piece.end;
    }
    scatter_fetch(window->storage->scatter, window->origin, stretch);
    window->fetched_to = stretch.end;
}

static int prepare_mapping(struct window *window, int64_t start) {
    struct storage *storage = window->storage;
    /* Of the ways to lengthen a file, only a write can never shorten it. */
    struct range last_byte = {window->part.end - 1, window->part.end};
    int error = window->lengthened
                    ? MPI_SUCCESS
                    : storage_write(storage, window->origin, last_byte, window->data);
    if (storage->on_lustre && start >= window->fetched_to)
        fetch_from(window, start);
    window->lengthened = window->slice_mapped = true;
    return error;
}

static int write_batch(struct window *window, const struct batch *batch) {
    struct storage *storage = window->storage;
    int error = MPI_SUCCESS;
    if (batch_repays_mapping(batch) && can_scatter(storage)) {
        error = prepare_mapping(window, batch->pieces[0].start);
        if (error || scatter_store(storage->scatter, batch, window->origin, window->data))
            return error;
    }
    /* After a store that failed, this also finds out why. */
    for (int i = 0; i < batch->count && !error; i++)
        error = storage_write(storage, window->origin, batch->pieces[i], window->data);
    return error;
}

static int write_slice(struct window *window, struct range slice) {
    int error = MPI_SUCCESS;
    window->slice = slice;
    window->slice_mapped = false;
    struct range piece = coverage_piece(window->bits, slice);
    while (!error && piece.start < piece.end) {
        struct batch batch;
        batch.bytes = batch.count = 0;
        do {
            batch.pieces[batch.count++] = piece;
            batch.bytes += piece.end - piece.start;
            piece = coverage_piece(window->bits, (struct range){piece.end, slice.end});
        } while (piece.start < piece.end && batch_admits(&batch, piece));
        error = write_batch(window, &batch);
    }
    return error;
}

/* Lustre sends off 4 MiB as soon as the last of its pages is dirty, which is before that page has
 * all its data, and the next store then waits for the server. So we send less, when it is whole. */
static int write_by_mebibytes(struct window *window) {
    int error = MPI_SUCCESS;
    for (int64_t start = window->part.start; start < window->part.end && !error;) {
        int64_t boundary = round_up(window->origin + start + 1, MIB) - window->origin;
        error = write_slice(window, (struct range){start, smaller(boundary, window->part.end)});
        if (window->slice_mapped)
            storage_write_behind(window->storage, window->origin, window->slice);
        start = boundary;
    }
    return error;
}

int window_write(struct storage *storage, int64_t origin, struct range part, char *data,
                 const uint64_t *bits, char *scratch) {
    if (storage->largest_rewritten_gap)
        return write_with_gaps(storage, origin, part, data, bits, scratch);
    struct window window = {storage, origin, part, .data = data, .bits = bits};
    return storage->on_lustre && coverage_piece(bits, part).end < part.end
               ? write_by_mebibytes(&window)
               : write_slice(&window, part);
}
