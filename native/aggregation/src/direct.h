/* Calls without an exchange, in which each rank reads or writes for itself. These functions return
 * an MPI error class. */
#ifndef AGGREGATION_DIRECT_H
#define AGGREGATION_DIRECT_H

#include "request.h"
#include "storage.h"

/* Stays in a core's own cache, and under the size for which malloc maps fresh pages. */
#define DIRECT_BYTES (64 * KIB)

/* Reads around the rank's regions, and picks them out. */
int direct_sieve(const struct storage *storage, const struct request *request, char *buffer,
                 int64_t buffer_bytes);

/* Reads or writes each region with a system call of its own. */
int direct_regions(struct storage *storage, const struct request *request, char *buffer,
                   int64_t buffer_bytes);

#endif
