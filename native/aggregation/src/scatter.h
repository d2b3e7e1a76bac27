/* Stores many short pieces into a file's cached pages at once, through a shared mapping, and
 * touches no byte between them.
 *
 * The kernel does the storing, in a preadv from memory into the mapping. A store of our own that
 * met a full disk or a truncated file would raise SIGBUS; the kernel's merely fails. */
#ifndef AGGREGATION_SCATTER_H
#define AGGREGATION_SCATTER_H

#include "policy.h"

enum { BATCH_PIECES = 1024 };

/* Ascending pieces of a window. */
struct batch {
    int count;
    int64_t bytes;
    struct range pieces[BATCH_PIECES];
};

struct scatter;

/* Whether a file system's mapped pages stay coherent with every other writer of the file. */
bool scatter_is_safe_on(int64_t system_type);

/* False if `piece` must start a batch of its own. */
bool batch_admits(const struct batch *batch, struct range piece);
/* Whether the batch is stored sooner than it is written piece by piece. */
bool batch_repays_mapping(const struct batch *batch);

struct scatter *scatter_create(int descriptor);
void scatter_free(struct scatter *scatter);

/* Brings the pages of `part` into the cache, with one read. */
void scatter_fetch(struct scatter *scatter, int64_t origin, struct range part);

/* The file must already reach the end of the batch. After false, any of it may be unwritten. */
bool scatter_store(struct scatter *scatter, const struct batch *batch, int64_t origin,
                   const char *data);

#endif
