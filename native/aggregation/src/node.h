/* Which ranks are one node, and the memory that they share. */
#ifndef AGGREGATION_NODE_H
#define AGGREGATION_NODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The same on ranks that have one host name, kernel, /dev/shm and `label`. Comparing these takes
 * one collective call, where MPI_Comm_split_type takes several. */
int64_t node_identity(int64_t label);

/* Fills `leaders` with the lowest rank that has each rank's identity. False without memory. */
bool node_leaders(const int64_t *identities, int ranks, int *leaders);

struct shared_memory {
    char name[64];
    char *start;
    size_t bytes;
};

/* Every rank of a node calls this with the same `key`, `leader` and `bytes`, and reserves its own
 * part. None may touch another's part until all have succeeded. */
bool shared_memory_join(struct shared_memory *memory, int64_t key, int leader, size_t bytes,
                        size_t own_start, size_t own_bytes);
/* Once every rank has tried to join. */
void shared_memory_settle(struct shared_memory *memory, bool all_joined);
void shared_memory_leave(struct shared_memory *memory);

#endif
