/* Where a datatype's bytes lie, as strided runs, so that a vector of a million regions is one
 * entry. A layout repeats at its extent without end. A position counts data bytes from its start,
 * an offset counts all bytes. Pure. */
#ifndef AGGREGATION_LAYOUT_H
#define AGGREGATION_LAYOUT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "arithmetic.h"

/* Types that need more runs are left to the MPI library, which bounds our memory. */
#define MAX_RUNS (INT64_C(1) << 20)

/* `count` regions of `length` bytes, `stride` apart. */
struct span {
    int64_t offset, length, stride, count;
};

struct run {
    struct span span;
    int64_t position;
};

struct layout {
    struct run *runs;
    int64_t count, capacity;
    int64_t size, extent, regions; /* of one repetition, which may be less than one type */
    int64_t type_size;
    bool unusable;  /* too many runs, no memory, or a constructor we do not know */
    bool ascending; /* no region starts before the one before it ends */
    atomic_int references;
};

static inline int64_t span_bytes(struct span span) {
    return span.length * span.count;
}

static inline int64_t span_end(struct span span) {
    return span.offset + (span.count - 1) * span.stride + span.length;
}

struct layout *layout_new(void);
struct layout *layout_retain(struct layout *layout);
void layout_release(struct layout *layout);

void layout_add(struct layout *layout, struct span span);
/* Adds `count` copies of `part`, the first at `offset` and the others `stride` apart. */
void layout_repeat(struct layout *layout, const struct layout *part, int64_t offset, int64_t count,
                   int64_t stride);
/* Ends the building. The functions below need a finished layout that holds data. */
void layout_finish(struct layout *layout, int64_t extent);

static inline bool layout_is_dense(const struct layout *layout) {
    return layout->regions == 1 && layout->size == layout->extent;
}

int64_t layout_offset_at(const struct layout *layout, int64_t position);
/* How many data bytes lie before `offset`, in an ascending layout. */
int64_t layout_position_at(const struct layout *layout, int64_t offset);
/* About how many regions hold `bytes` of data. */
int64_t layout_regions_in(const struct layout *layout, int64_t bytes);
/* How many regions of an ascending layout lie more than `gap` from the one before them. */
int64_t layout_clusters(const struct layout *layout, int64_t gap);

struct cursor {
    const struct layout *layout;
    const struct run *run;
    int64_t tile;   /* the offset of the current repetition */
    int64_t region; /* within the run */
    int64_t done;   /* bytes, within the region */
};

struct cursor cursor_at(const struct layout *layout, int64_t position);

/* What comes next: the rest of a region that is begun, or else the rest of the run. */
static inline struct span cursor_peek(const struct cursor *cursor) {
    const struct layout *layout = cursor->layout;
    struct span span = cursor->run->span;
    span.offset += cursor->tile + cursor->region * span.stride + cursor->done;
    if (layout_is_dense(layout))
        return (struct span){span.offset, INT64_MAX, 0, 1};
    if (cursor->done)
        return (struct span){span.offset, span.length - cursor->done, 0, 1};
    span.count = layout->regions == 1 ? INT64_MAX : span.count - cursor->region;
    return span;
}

/* Moves on by no more than cursor_peek showed. */
static inline void cursor_advance(struct cursor *cursor, int64_t bytes) {
    const struct layout *layout = cursor->layout;
    const struct span *span = &cursor->run->span;
    cursor->done += bytes;
    if (cursor->done < span->length || layout_is_dense(layout))
        return;
    int64_t whole = cursor->done == span->length ? 1 : cursor->done / span->length;
    cursor->region += whole;
    cursor->done -= whole * span->length;
    if (cursor->region < span->count || layout->regions == 1)
        return;
    cursor->region = 0;
    if (++cursor->run == layout->runs + layout->count) {
        cursor->run = layout->runs;
        cursor->tile += layout->extent;
    }
}

/* Returns and passes the longest span of at most `limit` bytes. */
static inline struct span cursor_take(struct cursor *cursor, int64_t limit) {
    struct span span = cursor_peek(cursor);
    if (span.length >= limit)
        span = (struct span){span.offset, limit, 0, 1};
    else if (span.count > 1)
        span.count = smaller(span.count, limit / span.length);
    cursor_advance(cursor, span_bytes(span));
    return span;
}

#endif
