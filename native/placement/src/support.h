/* Error texts and growing arrays. The library lives in other people's programs: it never exits. */
#ifndef PLACEMENT_SUPPORT_H
#define PLACEMENT_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

typedef struct {
    char text[1024]; /* Empty while all is well. */
} problem;

/* These return false. The arguments may include the problem's earlier text. */
bool fail(problem *found, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool out_of_memory(problem *found);

/* Makes room for one more item in the array that `address` points to. */
bool make_room(void *address, int count, size_t item_bytes);

#define APPEND(array, count, item)                                                                 \
    (make_room(&(array), count, sizeof *(array)) && ((array)[(count)++] = (item), true))

uint32_t hash_of(const char *text);

const char *base_name(const char *path);

#endif
