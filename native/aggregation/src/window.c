#include "window.h"

#include <mpi.h>
#include <sys/resource.h>

#include "coverage.h"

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

static int write_batch(struct storage *storage, int64_t origin, const struct batch *batch,
                       const char *data) {
    int error = MPI_SUCCESS;
    if (batch_repays_mapping(batch) && can_scatter(storage)) {
        /* Of the ways to lengthen a file, only a write can never shorten it. */
        error = storage_write(storage, origin, batch->pieces[batch->count - 1], data);
        if (error || scatter_store(storage->scatter, batch, origin, data))
            return error;
    }
    /* After a store that failed, this also finds out why. */
    for (int i = 0; i < batch->count && !error; i++)
        error = storage_write(storage, origin, batch->pieces[i], data);
    return error;
}

static int write_around_gaps(struct storage *storage, int64_t origin, struct range part,
                             const char *data, const uint64_t *bits) {
    int error = MPI_SUCCESS;
    struct range piece = coverage_piece(bits, part);
    while (!error && piece.start < piece.end) {
        struct batch batch;
        batch.bytes = batch.count = 0;
        do {
            batch.pieces[batch.count++] = piece;
            batch.bytes += piece.end - piece.start;
            piece = coverage_piece(bits, (struct range){piece.end, part.end});
        } while (piece.start < piece.end && batch_admits(&batch, piece));
        error = write_batch(storage, origin, &batch, data);
    }
    return error;
}

int window_write(struct storage *storage, int64_t origin, struct range part, char *data,
                 const uint64_t *bits, char *scratch) {
    return storage->largest_rewritten_gap
               ? write_with_gaps(storage, origin, part, data, bits, scratch)
               : write_around_gaps(storage, origin, part, data, bits);
}
