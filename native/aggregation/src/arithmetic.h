#ifndef AGGREGATION_ARITHMETIC_H
#define AGGREGATION_ARITHMETIC_H

#include <stdint.h>

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)

static inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}
static inline int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}
static inline int64_t divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}
static inline int64_t round_up(int64_t a, int64_t step) {
    return divide_up(a, step) * step;
}

#endif
