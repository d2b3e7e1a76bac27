#include "coverage.h"

#include <endian.h>
#include <string.h>

#define FULL UINT64_MAX

static inline uint64_t from_bit(int64_t bit) {
    return FULL << (bit & (WORD_BITS - 1));
}
static inline uint64_t up_to_bit(int64_t bit) {
    return FULL >> (~bit & (WORD_BITS - 1));
}

static inline void set_bits(uint64_t *word, uint64_t mask) {
    if (mask == FULL)
        __atomic_store_n(word, FULL, __ATOMIC_RELAXED);
    else if (mask)
        __atomic_fetch_or(word, mask, __ATOMIC_RELAXED);
}

void coverage_mark(uint64_t *bits, struct span span) {
    /* Bits wait in `pending` until their word is complete, as an atomic update is the dear part. */
    uint64_t *word = bits + (uint64_t)span.offset / WORD_BITS, pending = 0;
    for (int64_t i = 0; i < span.count; i++) {
        int64_t first = span.offset + i * span.stride, last = first + span.length - 1;
        uint64_t *first_word = bits + (uint64_t)first / WORD_BITS;
        uint64_t *last_word = bits + (uint64_t)last / WORD_BITS;
        if (first_word != word) {
            set_bits(word, pending);
            word = first_word;
            pending = 0;
        }
        uint64_t mask = from_bit(first);
        for (; word < last_word; pending = 0, mask = FULL)
            set_bits(word++, pending | mask);
        pending |= mask & up_to_bit(last);
    }
    set_bits(word, pending);
}

/* The first offset from `start` on whose bit differs from those of `skipped`, or else `end`. */
static inline int64_t skip(const uint64_t *bits, int64_t start, int64_t end, uint64_t skipped) {
    if (start >= end)
        return end;
    int64_t index = start / WORD_BITS, last = (end - 1) / WORD_BITS;
    uint64_t found = (bits[index] ^ skipped) & from_bit(start);
    while (!found && index < last)
        found = bits[++index] ^ skipped;
    return found ? smaller(index * WORD_BITS + __builtin_ctzll(found), end) : end;
}

/* Passes whole words of data and short gaps, and returns the end of the last data in them. */
static int64_t skip_words_with_data(const uint64_t *bits, int64_t start, int64_t end) {
    int64_t index = start / WORD_BITS, last = (end - 1) / WORD_BITS;
    while (index < last && bits[index + 1])
        index++;
    return smaller((index + 1) * WORD_BITS - __builtin_clzll(bits[index]), end);
}

struct range coverage_piece(const uint64_t *bits, struct range within) {
    int64_t start = skip(bits, within.start, within.end, 0);
    return (struct range){start, skip(bits, start, within.end, FULL)};
}

struct range coverage_stretch(const uint64_t *bits, struct range within, int64_t largest_gap,
                              bool *has_gaps) {
    struct range first = coverage_piece(bits, within);
    int64_t start = first.start, end = first.end;
    *has_gaps = false;
    for (;;) {
        int64_t next = skip(bits, end, within.end, 0);
        if (next == within.end || next - end > largest_gap)
            return (struct range){start, end};
        *has_gaps = true;
        end = largest_gap >= 2 * WORD_BITS ? skip_words_with_data(bits, next, within.end)
                                           : skip(bits, next, within.end, FULL);
    }
}

/* Eight bytes, each all ones or all zeros as the matching one of the eight bits. */
static inline uint64_t bytes_of_bits(uint64_t bits) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t own_bit = bits * ones & UINT64_C(0x8040201008040201);
    return htole64(((own_bit + 0x7f * ones) >> 7 & ones) * 0xff);
}

static void blend(uint64_t wanted, char *data, const char *old) {
    for (; wanted; wanted >>= 8, data += 8, old += 8) {
        uint64_t mask = bytes_of_bits(wanted & 0xff), ours, theirs;
        memcpy(&ours, data, 8);
        memcpy(&theirs, old, 8);
        ours ^= (ours ^ theirs) & mask;
        memcpy(data, &ours, 8);
    }
}

void coverage_fill_gaps(const uint64_t *bits, struct range stretch, char *data, const char *old) {
    static const char zeros[WORD_BITS];
    for (int64_t index = stretch.start / WORD_BITS; index * WORD_BITS < stretch.end; index++) {
        if (bits[index] == FULL)
            continue;
        int64_t offset = index * WORD_BITS;
        const char *source = old ? old + offset : zeros;
        if (bits[index] == 0)
            memcpy(data + offset, source, WORD_BITS);
        else
            blend(~bits[index], data + offset, source);
    }
}

void coverage_clear(uint64_t *bits, struct range marked) {
    int64_t first = marked.start / WORD_BITS, end = divide_up(marked.end, WORD_BITS);
    memset(bits + first, 0, (size_t)(end - first) * sizeof *bits);
}
