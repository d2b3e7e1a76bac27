#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool fail(problem *found, const char *format, ...) {
    problem next;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next.text, sizeof next.text, format, arguments);
    va_end(arguments);
    *found = next;
    return false;
}

bool out_of_memory(problem *found) {
    return fail(found, "out of memory");
}

bool make_room(void *address, int count, size_t item_bytes) {
    /* The capacity is the next power of two, so it need not be stored. */
    if (count & (count - 1))
        return true;
    void *items;
    memcpy(&items, address, sizeof items);
    items = realloc(items, (count ? 2 * (size_t)count : 1) * item_bytes);
    if (items)
        memcpy(address, &items, sizeof items);
    return items != NULL;
}

/* FNV-1a. */
uint32_t hash_of(const char *text) {
    uint32_t hash = 2166136261u;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619u;
    return hash ^ hash >> 16;
}

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
