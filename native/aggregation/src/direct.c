#include "direct.h"

int direct_sieve(const struct storage *storage, const struct request *request, char *buffer,
                 int64_t buffer_bytes) {
    for (int64_t done = 0; done < request->bytes;) {
        int64_t start = request_offset_at(request, done);
        struct share share = request_share(request, (struct range){start, start + buffer_bytes});
        int64_t length = request_offset_at(request, share.end - 1) + 1 - start;
        int error = storage_read(storage, start, (struct range){0, length}, buffer);
        if (error)
            return error;
        struct cursor memory = cursor_at(request->memory, share.first);
        struct walk walk = walk_share(request, share);
        for (struct span span; walk_next(&walk, &span);)
            request_copy(request, &memory, buffer, span);
        done = share.end;
    }
    return 0;
}

int direct_regions(struct storage *storage, const struct request *request, char *buffer,
                   int64_t buffer_bytes) {
    bool writes = request->direction == WRITING;
    int error = 0;
    for (int64_t done = 0; done < request->bytes && !error; done += buffer_bytes) {
        struct share share = {done, smaller(done + buffer_bytes, request->bytes), 0};
        if (writes)
            request_copy_packed(request, share, buffer);
        char *data = buffer;
        struct walk walk = walk_share(request, share);
        for (struct span span; !error && walk_next(&walk, &span);)
            for (int64_t i = 0; i < span.count && !error; i++, data += span.length) {
                int64_t offset = span.offset + i * span.stride;
                struct range all = {0, span.length};
                error = writes ? storage_write(storage, offset, all, data)
                               : storage_read(storage, offset, all, data);
            }
        if (!writes && !error)
            request_copy_packed(request, share, buffer);
    }
    return error;
}
