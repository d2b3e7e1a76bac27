#include "layout.h"

#include <stdlib.h>

struct layout *layout_new(void) {
    struct layout *layout = calloc(1, sizeof *layout);
    if (layout)
        atomic_init(&layout->references, 1);
    return layout;
}

struct layout *layout_retain(struct layout *layout) {
    atomic_fetch_add(&layout->references, 1);
    return layout;
}

void layout_release(struct layout *layout) {
    if (layout && atomic_fetch_sub(&layout->references, 1) == 1) {
        free(layout->runs);
        free(layout);
    }
}

/* Extends `last` by `next` if one span can describe both. */
static bool merge(struct span *last, struct span next) {
    if (last->count == 1 && next.count == 1 && span_end(*last) == next.offset) {
        last->length += next.length;
        return true;
    }
    int64_t stride = last->count > 1 ? last->stride : next.offset - last->offset;
    if (last->length != next.length || next.offset != last->offset + last->count * stride ||
        (next.count > 1 && next.stride != stride))
        return false;
    last->stride = stride;
    last->count += next.count;
    return true;
}

static bool grow(struct layout *layout) {
    int64_t capacity = larger(2 * layout->capacity, 4);
    struct run *runs =
        capacity > MAX_RUNS ? NULL : realloc(layout->runs, (size_t)capacity * sizeof *runs);
    if (!runs)
        return false;
    layout->runs = runs;
    layout->capacity = capacity;
    return true;
}

void layout_add(struct layout *layout, struct span span) {
    if (layout->unusable || span.length == 0 || span.count == 0)
        return;
    if (span.count == 1 || span.stride == span.length)
        span = (struct span){span.offset, span_bytes(span), 0, 1};
    if (layout->count && merge(&layout->runs[layout->count - 1].span, span))
        return;
    if (layout->count == layout->capacity && !grow(layout))
        layout->unusable = true;
    else
        layout->runs[layout->count++].span = span;
}

void layout_repeat(struct layout *layout, const struct layout *part, int64_t offset, int64_t count,
                   int64_t stride) {
    layout->unusable |= part->unusable;
    if (part->count == 0)
        return;
    struct span only = part->runs[0].span;
    if (part->count == 1 && (only.count == 1 || only.count * only.stride == stride)) {
        layout_add(layout,
                   (struct span){offset + only.offset, only.length,
                                 only.count == 1 ? stride : only.stride, only.count * count});
        return;
    }
    for (int64_t copy = 0; copy < count && !layout->unusable; copy++)
        for (int64_t i = 0; i < part->count; i++) {
            struct span span = part->runs[i].span;
            span.offset += offset + copy * stride;
            layout_add(layout, span);
        }
}

void layout_finish(struct layout *layout, int64_t extent) {
    layout->extent = extent;
    if (layout->count == 0)
        return;
    /* One run that carries on into the next repetition is a single region, repeated. */
    struct span *first = &layout->runs[0].span;
    if (layout->count == 1 && (first->count == 1 || first->count * first->stride == extent)) {
        first->stride = layout->extent = extent / first->count;
        first->count = 1;
    }
    int64_t end = 0;
    layout->ascending = true;
    for (struct run *run = layout->runs; run < layout->runs + layout->count; run++) {
        struct span span = run->span;
        layout->ascending &= span.offset >= end && (span.count == 1 || span.stride >= span.length);
        end = span_end(span);
        run->position = layout->size;
        layout->size += span_bytes(span);
        layout->regions += span.count;
    }
    layout->ascending &= first->offset + layout->extent >= end;
}

/* The last run that starts at or before `wanted`, which is an offset or a position. */
static const struct run *find_run(const struct layout *layout, int64_t wanted, bool by_offset) {
    const struct run *run = layout->runs;
    for (int64_t left = layout->count; left > 1;) {
        int64_t half = left / 2;
        if ((by_offset ? run[half].span.offset : run[half].position) <= wanted)
            run += half;
        left -= half;
    }
    return run;
}

struct cursor cursor_at(const struct layout *layout, int64_t position) {
    int64_t within = position % layout->size;
    const struct run *run = find_run(layout, within, false);
    within -= run->position;
    return (struct cursor){layout, run, position / layout->size * layout->extent,
                           within / run->span.length, within % run->span.length};
}

int64_t layout_offset_at(const struct layout *layout, int64_t position) {
    struct cursor cursor = cursor_at(layout, position);
    return cursor_peek(&cursor).offset;
}

int64_t layout_position_at(const struct layout *layout, int64_t offset) {
    int64_t start = layout->runs[0].span.offset;
    if (offset <= start)
        return 0;
    int64_t tiles = (offset - start) / layout->extent;
    offset -= tiles * layout->extent;
    const struct run *run = find_run(layout, offset, true);
    struct span span = run->span;
    int64_t into = offset - span.offset;
    int64_t region = span.count == 1 ? 0 : smaller(into / span.stride, span.count - 1);
    return tiles * layout->size + run->position + region * span.length +
           smaller(into - region * span.stride, span.length);
}

int64_t layout_regions_in(const struct layout *layout, int64_t bytes) {
    return layout_is_dense(layout) ? 1 : divide_up(bytes, layout->size / layout->regions);
}

int64_t layout_clusters(const struct layout *layout, int64_t gap) {
    int64_t close = 0, end = span_end(layout->runs[layout->count - 1].span) - layout->extent;
    for (const struct run *run = layout->runs; run < layout->runs + layout->count; run++) {
        struct span span = run->span;
        close += (span.offset - end <= gap) + (span.stride - span.length <= gap) * (span.count - 1);
        end = span_end(span);
    }
    return layout->regions - close;
}
