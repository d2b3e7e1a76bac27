/* Each setting is the hint iorig_aggregation_NAME or else the variable IORIG_AGGREGATION_NAME. */
#ifndef AGGREGATION_SETTINGS_H
#define AGGREGATION_SETTINGS_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum mode { MODE_AUTO, MODE_ALWAYS, MODE_OFF };

/* Zero, where it is allowed, leaves the choice to the library or means no limit. */
struct settings {
    int64_t mode, direct_reads, order, in_flight, placement, aggregators, target_writers;
    int64_t buffer_size, sole_writer, largest_gap, stripe_size, stripe_count, summary;
    int64_t node; /* the one setting that differs between ranks */
};

/* False, with the cause and the fix in `complaint`, if a value is not allowed. */
bool settings_read(struct settings *settings, MPI_Info info, char *complaint, size_t size);

const char *order_name(int64_t order);

#endif
