#include "request.h"

#include <string.h>

int64_t request_offset_at(const struct request *request, int64_t byte) {
    return request->displacement + layout_offset_at(request->file, request->position + byte);
}

int64_t request_bytes_before(const struct request *request, int64_t offset) {
    if (request->bytes == 0)
        return 0;
    int64_t position = layout_position_at(request->file, offset - request->displacement);
    return smaller(larger(position - request->position, 0), request->bytes);
}

struct share request_share(const struct request *request, struct range window) {
    return (struct share){request_bytes_before(request, window.start),
                          request_bytes_before(request, window.end), window.start};
}

struct walk walk_share(const struct request *request, struct share share) {
    return (struct walk){cursor_at(request->file, request->position + share.first),
                         share.end - share.first, request->displacement - share.origin};
}

static inline void copy_each(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             size_t length, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, length);
}

void copy_regions(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                  int64_t length, int64_t count) {
    /* With a constant length the compiler makes single moves of the copies of single numbers. */
    switch (length) {
    case 4:
        copy_each(to, to_stride, from, from_stride, 4, count);
        break;
    case 8:
        copy_each(to, to_stride, from, from_stride, 8, count);
        break;
    case 16:
        copy_each(to, to_stride, from, from_stride, 16, count);
        break;
    default:
        copy_each(to, to_stride, from, from_stride, (size_t)length, count);
    }
}

static void copy_span(const struct request *request, struct span user, char *staged,
                      int64_t stride) {
    char *start = (char *)(request->buffer + (uintptr_t)user.offset);
    if (request->direction == WRITING)
        copy_regions(staged, stride, start, user.stride, user.length, user.count);
    else
        copy_regions(start, user.stride, staged, stride, user.length, user.count);
}

static void copy_region_in_pieces(const struct request *request, struct cursor *memory,
                                  char *region, int64_t length) {
    for (int64_t done = 0; done < length;) {
        struct span user = cursor_take(memory, length - done);
        copy_span(request, user, region + done, user.length);
        done += span_bytes(user);
    }
}

void request_copy(const struct request *request, struct cursor *memory, char *staging,
                  struct span span) {
    for (int64_t done = 0; done < span.count;) {
        char *region = staging + span.offset + done * span.stride;
        struct span user = cursor_peek(memory);
        if (user.length < span.length) {
            copy_region_in_pieces(request, memory, region, span.length);
            done++;
            continue;
        }
        if (user.length > span.length)
            user = (struct span){user.offset, span.length, span.length, user.length / span.length};
        user.count = smaller(user.count, span.count - done);
        copy_span(request, user, region, span.stride);
        cursor_advance(memory, span_bytes(user));
        done += user.count;
    }
}

void request_copy_packed(const struct request *request, struct share share, char *packed) {
    struct cursor memory = cursor_at(request->memory, share.first);
    copy_region_in_pieces(request, &memory, packed, share.end - share.first);
}
