#include "quantity.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool parse_quantity(const char *text, int64_t *value) {
    static const char prefixes[] = "kmgt";
    if (!isdigit((unsigned char)*text))
        return false;
    char *unit;
    errno = 0;
    long long number = strtoll(text, &unit, 10);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
    int shift = prefix ? 10 * (int)(prefix - prefixes + 1) : 0;
    unit += prefix != NULL;
    bool known = !*unit || !strcasecmp(unit, "b") || (prefix && !strcasecmp(unit, "ib"));
    return known && !errno && !__builtin_mul_overflow(number, INT64_C(1) << shift, value);
}
