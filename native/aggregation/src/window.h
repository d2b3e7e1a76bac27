/* Puts an aggregator's window into the file. */
#ifndef AGGREGATION_WINDOW_H
#define AGGREGATION_WINDOW_H

#include "storage.h"

/* Writes the bytes of `part` that `bits` marks, and rewrites gaps up to `largest_rewritten_gap` as
 * read into `scratch`. `origin` is the file offset of data[0]. Returns an MPI error class. */
int window_write(struct storage *storage, int64_t origin, struct range part, char *data,
                 const uint64_t *bits, char *scratch);

#endif
