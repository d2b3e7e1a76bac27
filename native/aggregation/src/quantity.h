#ifndef AGGREGATION_QUANTITY_H
#define AGGREGATION_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* Reads a whole number of 0 or more, with an optional binary unit: 4096, 4k, 4 KiB, 1M, 1gb. */
bool parse_quantity(const char *text, int64_t *value);

#endif
