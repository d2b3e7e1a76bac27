/* One rank's part of a collective call, and the copying of it. Pure. */
#ifndef AGGREGATION_REQUEST_H
#define AGGREGATION_REQUEST_H

#include "layout.h"
#include "policy.h"

enum direction { READING, WRITING };

struct request {
    enum direction direction;
    const struct layout *file, *memory;
    int64_t displacement, position; /* of the view, and within it */
    int64_t bytes;
    uintptr_t buffer; /* a number, since MPI_BOTTOM is no pointer to add to */
};

/* The request's bytes from `first` up to `end` that fall in the window starting at `origin`. */
struct share {
    int64_t first, end, origin;
};

int64_t request_offset_at(const struct request *request, int64_t byte);
/* How many of the request's bytes lie before a file offset. */
int64_t request_bytes_before(const struct request *request, int64_t offset);
struct share request_share(const struct request *request, struct range window);

/* Steps through a share's spans, with offsets counted from the start of its window. */
struct walk {
    struct cursor cursor;
    int64_t left, shift;
};

struct walk walk_share(const struct request *request, struct share share);

static inline bool walk_next(struct walk *walk, struct span *span) {
    if (walk->left == 0)
        return false;
    *span = cursor_take(&walk->cursor, walk->left);
    span->offset += walk->shift;
    walk->left -= span_bytes(*span);
    return true;
}

void copy_regions(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                  int64_t length, int64_t count);

/* Copies between the user's buffer at `memory` and `span` of `staging`, in the request's direction.
 */
void request_copy(const struct request *request, struct cursor *memory, char *staging,
                  struct span span);

/* The same for a whole share, whose bytes lie end to end at `packed`. */
void request_copy_packed(const struct request *request, struct share share, char *packed);

#endif
