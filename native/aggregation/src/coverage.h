/* One bit for each byte of a window, set where some rank has put data. Counting bytes would not
 * do: ranks that overlap could hide a gap. The ranks of a node mark it at the same time. */
#ifndef AGGREGATION_COVERAGE_H
#define AGGREGATION_COVERAGE_H

#include "layout.h"
#include "policy.h"

enum { WORD_BITS = 64 };

void coverage_mark(uint64_t *bits, struct span span);

/* The first unbroken data in `within`. It is empty when no data is left. */
struct range coverage_piece(const uint64_t *bits, struct range within);

/* The first stretch of `within` that starts and ends with data and has no gap longer than
 * `largest_gap`. It is empty when no data is left. */
struct range coverage_stretch(const uint64_t *bits, struct range within, int64_t largest_gap,
                              bool *has_gaps);

/* Copies the bytes of `stretch` that hold no data from `old` to `data`; zeros if it is NULL. */
void coverage_fill_gaps(const uint64_t *bits, struct range stretch, char *data, const char *old);

void coverage_clear(uint64_t *bits, struct range marked);

#endif
