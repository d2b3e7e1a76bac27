/* Sizes as people type them. Only a header, so that each project that builds alone can use it. */
#ifndef IORIG_SIZE_H
#define IORIG_SIZE_H

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The bytes in one unit, or 0 if it is none. Like IOR, takes k, kB and KiB alike as 1024. */
static inline int64_t unit_bytes(const char *unit) {
    static const char prefixes[] = "kmgtp";
    const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
    if (prefix)
        unit += tolower((unsigned char)unit[1]) == 'i' ? 2 : 1;
    if (*unit && strcasecmp(unit, "b") != 0)
        return 0;
    return prefix ? INT64_C(1) << 10 * (prefix - prefixes + 1) : 1;
}

/* Reads a whole number with an optional unit: 4096, 4k, 4 KiB, 1gb. The caller checks its range. */
static inline bool parse_size(const char *text, int64_t *bytes) {
    char *rest;
    errno = 0;
    long long number = strtoll(text, &rest, 10);
    if (rest == text || errno != 0)
        return false;
    int64_t unit = unit_bytes(rest + strspn(rest, " "));
    return unit != 0 && !__builtin_mul_overflow(number, unit, bytes);
}

#endif
