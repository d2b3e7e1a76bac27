#ifndef RANDOM_TYPES_H
#define RANDOM_TYPES_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint64_t dice;

/* From `least` to `most`, both included. */
static inline int roll(dice *state, int least, int most) {
    uint64_t z = (*state += 0x9E3779B97F4A7C15u);
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9u;
    z = (z ^ z >> 27) * 0x94D049BB133111EBu;
    return least + (int)((z ^ z >> 31) % (uint64_t)(most - least + 1));
}

/* A committed type that holds data, nested from every constructor. Its elements never overlap,
 * also when it is repeated; they ascend unless `shuffled`. */
MPI_Datatype random_type(dice *state, MPI_Datatype element, int depth, bool shuffled);

/* Where MPI itself puts each data byte of `count` such types, in an array to be freed. */
int64_t *offsets_by_mpi(MPI_Datatype type, int count, int64_t *bytes);

/* Replaces a type by one with the same type map and extent, made of one list of blocks. */
void spell_plainly(MPI_Datatype *type, MPI_Datatype element);

#endif
