/* A read without an exchange: each rank reads around its own regions and picks them out. */
#ifndef AGGREGATION_SIEVE_H
#define AGGREGATION_SIEVE_H

#include "request.h"
#include "storage.h"

/* Stays in a core's own cache, and under the size for which malloc maps fresh pages. */
#define SIEVE_BYTES (64 * KIB)

/* Returns an MPI error class. */
int sieve_read(const struct storage *storage, const struct request *request, char *buffer,
               int64_t buffer_bytes);

#endif
