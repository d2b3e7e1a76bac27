#include "sieve.h"

int sieve_read(const struct storage *storage, const struct request *request, char *buffer,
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
